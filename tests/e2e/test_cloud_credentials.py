"""Bedrock's signatures and Vertex's tokens, checked by the clouds' own libraries."""

import json
import re
from urllib.parse import parse_qs

import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from google.auth import jwt
from harness import Loopback
from vendors import Bedrock, Vendor, VertexGemini, done

SECRET = "aws/secret+key"


class SigningBedrock(Vendor):
    def __init__(self, token):
        super().__init__(Bedrock(), [done()])
        self.signer = SigV4Auth(Credentials("AKIDSHOP", SECRET, token), "bedrock", "eu-west-1")

    def serve(self, http, body):
        names, given = re.search(r"SignedHeaders=(.*), ?Signature=(.*)", http.headers["authorization"]).groups()
        request = AWSRequest(
            "POST", self.url + http.path, {name: http.headers[name] for name in names.split(";")}, body
        )
        request.context["timestamp"] = http.headers["x-amz-date"]
        text = self.signer.string_to_sign(request, self.signer.canonical_request(request))
        if given == self.signer.signature(text, request) and (
            http.headers["x-amz-security-token"] == self.signer.credentials.token
        ):
            return super().serve(http, body)
        return http.reply(403, json.dumps({"message": "The signature does not match."}), "application/json")


def run_bedrock(cli, url, model="eu.amazon.nova-2-lite-v1:0", status=0, **env):
    flags = ["--provider", "bedrock", "--model", model, "--base-url", url]
    return cli.run("run", "Finish.", *flags, env={"HOME": cli.folder, **env}, status=status)


@pytest.mark.parametrize(
    ("model", "token"),
    [("eu.amazon.nova-2-lite-v1:0", None), ("arn:aws:bedrock:eu-west-1:1:inference-profile/claude", "session/token=")],
)
def test_bedrock_requests_are_signed_from_the_variables(cli, model, token):
    keys = {"AWS_ACCESS_KEY_ID": "AKIDSHOP", "AWS_SESSION_TOKEN": token, "AWS_REGION": "eu-west-1"}
    with SigningBedrock(token) as vendor:
        refused = run_bedrock(cli, vendor.url, model, 3, AWS_SECRET_ACCESS_KEY="wrong", **keys)
        run_bedrock(cli, vendor.url, model, AWS_SECRET_ACCESS_KEY=SECRET, **keys)

    assert "check AWS_ACCESS_KEY_ID" in refused.stdout
    assert vendor.heads[0][0] == f"/model/{model.replace(':', '%3A').replace('/', '%2F')}/converse"
    assert not any(SECRET.encode() in path.read_bytes() for path in cli.home.rglob("*") if path.is_file())


def test_bedrock_reads_a_profile_as_windows_saves_it(cli):
    keys = (
        f"[default]\naws_access_key_id=OTHER\n\n[work]\nAWS_ACCESS_KEY_ID = AKIDSHOP\naws_secret_access_key={SECRET}\n"
    )
    cli.write(".aws/credentials", keys.replace("\n", "\r\n").encode("utf-8-sig"))
    cli.write(".aws/config", "[default]\nregion = us-east-1\n[profile work]\n# Dublin\nregion = eu-west-1\n")
    with SigningBedrock(None) as vendor:
        run_bedrock(cli, vendor.url, AWS_PROFILE="work")
        assert 'profile "play"' in run_bedrock(cli, vendor.url, status=2, AWS_PROFILE="play").stderr

    assert len(vendor.bodies) == 1


class TokenServer(Loopback):
    def __init__(self):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.forms = []

    def serve(self, http, body):
        self.forms.append(parse_qs(body.decode()))
        grant = {"access_token": f"token-number-{len(self.forms)}", "expires_in": 3600}
        http.reply(200, json.dumps(grant), "application/json")


def run_vertex(cli, url, status, **env):
    return cli.run("run", "Finish.", "--provider", "vertex", "--base-url", url, env=env, status=status)


def test_vertex_trades_a_service_account_for_a_token_and_renews_a_refused_one(cli):
    key, pem = rsa.generate_private_key(65537, 2048), serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
    account = {"type": "service_account", "project_id": "shop", "client_email": "robot@shop.example"}
    wait = [{"wait": {"seconds": 0}}], "complete"
    with TokenServer() as tokens, Vendor(VertexGemini(), [wait, 401, done()]) as vendor:
        path = cli.write("key.json", json.dumps({**account, "private_key": private.decode(), "token_uri": tokens.url}))
        run_vertex(cli, vendor.url, 0, GOOGLE_APPLICATION_CREDENTIALS=path, GOOGLE_CLOUD_LOCATION="europe-west4")

    claims = jwt.decode(tokens.forms[0]["assertion"][0], public, audience="https://oauth2.googleapis.com/token")
    assert (claims["iss"], claims["scope"]) == ("robot@shop.example", "https://www.googleapis.com/auth/cloud-platform")
    assert tokens.forms[0]["grant_type"] == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
    assert [head["authorization"][-1] for _, head in vendor.heads] == ["1", "1", "2"]
    assert vendor.heads[0][0].startswith("/v1/projects/shop/locations/europe-west4/publishers/google/")


def test_vertex_fetches_credentials_from_no_other_place(cli):
    with TokenServer() as elsewhere:
        path = cli.write(
            "key.json", json.dumps({"type": "external_account", "credential_source": {"url": elsewhere.url}})
        )
        assert "VERTEX_TOKEN_COMMAND" in run_vertex(cli, elsewhere.url, 2, GOOGLE_APPLICATION_CREDENTIALS=path).stderr
        assert "needs credentials" in run_vertex(cli, elsewhere.url, 2).stderr
        failing = {"VERTEX_TOKEN_COMMAND": "echo Log in first. >&2; false", "GOOGLE_CLOUD_PROJECT": "shop"}
        assert "Log in first." in run_vertex(cli, elsewhere.url, 3, **failing).stdout

    assert elsewhere.forms == []
