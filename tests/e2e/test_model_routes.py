"""Proxies and certificates on the way to a model."""

import ssl
import subprocess

import pytest
from browsers import make_certificate
from harness import ROOT, ScriptedModel

UNSET = dict.fromkeys(["no_proxy", "NO_PROXY", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR"])


class Proxy(ScriptedModel):
    """Answers in the place of any host."""

    def __init__(self):
        super().__init__([], {})
        self.asked = []

    def serve(self, http, body):
        self.asked.append(http.path)
        http.path = "/v1/chat/completions"
        super().serve(http, body)


def check_model(cli, url, **env):
    flags = ["--browser", "/nonexistent", "--provider", "openai", "--model", "scripted", "--base-url", url]
    report = cli.json("doctor", *flags, env={**UNSET, **env}, status=3)
    return next(check for check in report["checks"] if check["name"] == "model")


def test_a_proxy_carries_every_call_but_those_to_this_machine(cli, model):
    with Proxy() as proxy:
        address = proxy.url.removesuffix("/v1")
        assert check_model(cli, "http://model.invalid/v1", http_proxy=address)["status"] == "ok"
        assert check_model(cli, model([]).url, http_proxy=address)["status"] == "ok"
    assert proxy.asked == ["http://model.invalid/v1/chat/completions"]


@pytest.mark.parametrize("variable", ["CURL_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_private_certificate_is_trusted_only_when_it_is_named(cli, variable):
    certificate = make_certificate(cli.folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate)
    server = ScriptedModel([], {})
    server.socket = context.wrap_socket(server.socket, server_side=True)
    url = f"https://localhost:{server.server_port}/v1"
    with server:
        assert "CURL_CA_BUNDLE" in check_model(cli, url)["text"]
        assert server.received == []
        assert check_model(cli, url, **{variable: certificate})["status"] == "ok"


def test_a_password_in_the_address_is_not_stored_and_resume_asks_for_it(cli, model):
    url = model([]).url.replace("//", "//kim:gateway-password@")

    cli.run("run", "Finish.", "--base-url", url, status=0)

    assert not any(b"gateway-password" in path.read_bytes() for path in cli.home.rglob("*") if path.is_file())
    assert "--base-url" in cli.run("resume", "last", "Again.", status=2).stderr
    cli.run("resume", "last", "Again.", "--base-url", url, status=0)


def test_doctor_does_not_pass_a_model_that_says_nothing(cli, model):
    check = check_model(cli, model([{"raw": ""}]).url)

    assert check["status"] == "failed" and "empty" in check["text"]


def test_the_check_of_keys_believes_the_page_and_not_the_model(cli, model):
    env = {**cli.env, "OPENAI_BASE_URL": model([]).url}

    claimed = subprocess.run([ROOT / "tests/optin/keys/run"], env=env, capture_output=True, text=True, check=False)

    assert claimed.returncode == 1
    assert [line.split()[:2] for line in claimed.stdout.splitlines()] == [["Provider", "Result"], ["openai", "FAILED"]]
