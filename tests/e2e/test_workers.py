import base64
import binascii
import csv
import json
import shutil
import signal
import subprocess

import pytest
from fleet import ORDER_FLOW, Nats, Shop, expect, lines_of, results_in
from harness import wait_until


@pytest.fixture(autouse=True)
def needs_nats(cli):
    if not shutil.which("nats-server") or "built without NATS" in cli.run("worker", status=2).stderr:
        pytest.skip("needs nats-server and libnats")


@pytest.fixture
def shop():
    with Shop() as server:
        yield server


@pytest.fixture
def nats(tmp_path, request):
    with Nats(tmp_path) as server:
        server.set_lease(getattr(request, "param", 30))
        yield server


# Only for tests that wait a lease out: on a busy machine it could pass for a worker's death.
short_lease = pytest.mark.parametrize("nats", [2], indirect=True)


def start_worker(cli, shop, url, *flags, **options):
    worker = cli.start("worker", "--nats", url, *shop.flags, *flags, **options)
    assert "Waiting for jobs" in (line := worker.stderr.readline()), line
    return worker


def stop(worker):
    worker.send_signal(signal.SIGTERM)
    stderr = worker.communicate(timeout=60)[1]
    assert worker.returncode == 130 and "Sanitizer" not in stderr, stderr


def finish(batch):
    stdout, stderr = batch.communicate(timeout=120)
    assert batch.returncode in (0, 1) and "Sanitizer" not in stderr, stderr
    return results_in(stdout)


@short_lease
def test_a_dead_workers_task_is_handed_on_only_if_it_had_not_acted_or_is_safe(cli, shop, nats):
    cli.write("rows.csv", "task,safe_to_retry\nOrder early,\nOrder late,\nOrder late-safe,yes\n")
    first = start_worker(cli, shop, nats.url)
    batch = cli.start("batch", "rows.csv", "--nats", nats.url, "--url", shop.url, env={"OPENAI_API_KEY": None})
    wait_until(lambda: len(shop.held) == 3)
    first.kill()
    shop.go.set()
    second = start_worker(cli, shop, nats.url)
    results = finish(batch)
    expect(results, "stop_reason", ["done", "interrupted", "done"])
    assert [int(result["worker"].split(":")[-1]) for result in results] == [second.pid, first.pid, second.pid]
    assert shop.orders == {"early": 1, "late": 1, "late-safe": 2}
    cut_off = results[1]
    assert cli.json("runs", "show", cut_off["run_id"])["task"] == "Order late"
    assert cut_off["wrote"] == "maybe" and cut_off["worker"] in cut_off["text"] and cut_off["run_id"] in cut_off["text"]
    stop(second)


def test_a_worker_holds_its_own_flow_against_the_columns(cli, shop, nats):
    cli.write("flows/f.yaml", "version: 1\nvars: {month: April, year: '1999'}\nsteps:\n- wait: 0\n")
    worker = start_worker(cli, shop, nats.url, "--flows", "flows")
    command = ["batch", "rows.csv", "--flow", "f.yaml", "--nats", nats.url]
    cli.write("rows.csv", "period\nMay\n")
    assert 'every row would repeat $month ("April")' in cli.run(*command, status=1).stderr
    cli.write("rows.csv", "Month\nMay\nJune\n")
    assert cli.run(*command, "--output", "out.csv", status=0).stderr.count('its default for $year ("1999"),') == 1
    with (cli.folder / "out.csv").open(encoding="utf-8-sig") as file:
        assert [line["worker"].split(":")[-1] for line in csv.DictReader(file)] == [str(worker.pid)] * 2
    stop(worker)


@short_lease
def test_a_live_workers_task_outlasts_a_restart_of_the_server(cli, shop, nats):
    cli.write("rows.csv", "task\nOrder early\nOrder late\n")
    worker = start_worker(cli, shop, nats.url)
    batch = cli.start("batch", "rows.csv", "--nats", nats.url, "--url", shop.url)
    wait_until(lambda: len(shop.held) == 2)
    nats.kill()
    with pytest.raises(subprocess.TimeoutExpired):  # the leases run out meanwhile
        batch.wait(3)
    nats.start()
    info = "$JS.API.CONSUMER.INFO.TABWRIGHT_JOBS.workers"
    wait_until(lambda: nats.request(info, {})["num_waiting"])
    shop.go.set()
    expect(finish(batch), "success", [True, True])
    assert shop.orders == {"early": 1, "late": 1}
    stop(worker)


@short_lease
def test_a_frozen_worker_that_wakes_cannot_act_or_report_again(cli, shop, nats):
    cli.write("rows.csv", "task\nOrder early\n")
    frozen = start_worker(cli, shop, nats.url, "--jobs", 1)
    batch = cli.start("batch", "rows.csv", "--nats", nats.url, "--url", shop.url)
    wait_until(lambda: shop.held)
    frozen.send_signal(signal.SIGSTOP)
    shop.go.set()
    other = start_worker(cli, shop, nats.url)
    expect(finish(batch), "success", [True])
    stop(other)
    frozen.send_signal(signal.SIGCONT)
    cli.write("next.csv", "task\nEcho next\n")
    cli.run("batch", "next.csv", "--nats", nats.url, status=0)
    assert shop.orders == {"early": 1}
    claims_and_results = nats.request("$JS.API.STREAM.INFO.TABWRIGHT_TASKS", {})["state"]["messages"]
    assert claims_and_results == 3


def test_both_sides_stop_cleanly_and_resume_collects_what_was_finished(cli, shop, nats):
    cli.write("rows.csv", "task\nOrder late\nOrder queued\n")
    command = ["batch", "rows.csv", "--nats", nats.url, "--url", shop.url, "--output", "out.jsonl"]
    worker = start_worker(cli, shop, nats.url, "--jobs", 1)
    batch = cli.start(*command)
    wait_until(lambda: shop.held)
    batch.send_signal(signal.SIGINT)
    assert (batch.wait(30), nats.queued()) == (130, 0)
    worker.send_signal(signal.SIGTERM)
    assert "Finishing" in worker.stderr.readline()
    shop.go.set()
    assert worker.wait(60) == 130
    start_worker(cli, shop, nats.url)
    cli.run(*command, "--resume", status=0)
    assert shop.orders == {"late": 1, "queued": 1}


def test_an_unfinished_batch_resumes_with_the_rows_that_failed_without_writing(cli, shop, nats):
    cli.write("rows.csv", "task\nFail a\nOrder late\n")
    command = ["batch", "rows.csv", "--nats", nats.url, "--url", shop.url, "--output", "out.jsonl"]
    output = cli.folder / "out.jsonl"
    start_worker(cli, shop, nats.url)
    batch = cli.start(*command)
    wait_until(lambda: shop.held and output.read_text())
    batch.send_signal(signal.SIGINT)
    assert batch.wait(30) == 130
    shop.go.set()
    cli.run(*command, "--resume", status=1)
    expect(results_in(output.read_text()), "wrote", ["no", "maybe"])
    assert (shop.tasks.count("Fail a"), shop.orders) == (2, {"late": 1})


def test_a_job_gets_only_what_the_worker_offers(cli, shop, nats):
    cookie = {"name": "user", "value": "kim", "domain": "127.0.0.1", "path": "/"}
    for folder in ("logins", "private"):
        cli.write(f"{folder}/kim.json", json.dumps({"cookies": [cookie], "origins": []}))
    cli.write("flows/order.yaml", ORDER_FLOW)
    (cli.folder / "flows/link.yaml").symlink_to(cli.write("private/order.yaml", ORDER_FLOW))
    cli.write("schema.json", '{"type": "array"}')
    elsewhere = shop.url.replace("127.0.0.1", "localhost")
    rows = [
        {"flow": "order.yaml", "item": "tea", "login": "kim.json"},
        {"task": "Say [1]"},
        {"flow": "../private/order.yaml", "item": "a"},
        {"flow": "link.yaml", "item": "b"},
        {"task": "Order c", "login": str(cli.folder / "private/kim.json")},
        {"task": "Order d", "url": elsewhere, "allow-domain": "localhost"},
        {"task": "Echo " + "x" * 2_000_000},
    ]
    cli.write("rows.jsonl", lines_of(rows))
    worker = start_worker(cli, shop, nats.url, "--flows", "flows", "--logins", "logins", "--allow-domain", "127.0.0.1")
    command = ["batch", "rows.jsonl", "--nats", nats.url, "--url", shop.url, "--output-schema", "schema.json"]
    results = finish(cli.start(*command))
    expect(results, "success", [True, True] + [False] * 5)
    assert results[1]["data"] == [1] and "max_payload" in results[6]["text"]
    assert all("in the worker's" in result["text"] for result in results[2:5])
    assert (shop.orders, sorted(shop.cookies, key=str)) == ({"tea": 1}, [None, "user=kim"])
    assert "does not reach the workers" in cli.run(*command, "--read-only", status=2).stderr

    def answer_to(key, **fields):
        nats.request("tabwright.jobs.b", {"version": 1, "batch": "b", "key": key, "task": "Order e", **fields})
        wait_until(lambda: not nats.queued())
        entry = nats.request("$JS.API.STREAM.MSG.GET.TABWRIGHT_TASKS", {"last_by_subj": f"tabwright.tasks.b.{key}"})
        return json.loads(base64.b64decode(entry["message"]["data"]))["result"]

    nats.request("tabwright.jobs.b", "no job")
    assert "version" in answer_to("newer", version=2)["text"]
    loose = {"allow-domain": "*", "options": {"allow-domain": "*"}, "storage-state": "private/kim.json"}
    assert not answer_to("loose", url=elsewhere, **loose)["success"]
    assert "is an object" in answer_to("file", output_schema="private/kim.json")["text"]
    assert shop.orders == {"tea": 1}
    stop(worker)


def test_a_schema_is_checked_before_any_row_is_queued_and_may_be_given_as_text(cli, shop, nats):
    cli.write("rows.csv", "task\nSay [1]\n")
    command = ["batch", "rows.csv", "--nats", nats.url, "--output", "out.jsonl", "--output-schema"]
    assert "--output-schema" in cli.run(*command, cli.write("bad.json", '{"type": "lsit"}'), status=2).stderr
    assert (nats.queued(), list(cli.folder.glob("out.*"))) == (0, [])
    start_worker(cli, shop, nats.url)
    cli.run(*command, '{"type": "array"}', status=0)
    expect(results_in((cli.folder / "out.jsonl").read_text()), "data", [[1]])


def certificate(folder, name, *flags):
    key, own = folder / f"{name}.key", folder / f"{name}.crt"
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    subprocess.run([*new, "-subj", f"/CN={name}", "-keyout", key, "-out", own, *flags], check=True, capture_output=True)
    (folder / f"{name}.pem").write_text(own.read_text() + key.read_text())


def test_tls_checks_both_sides_and_a_password_is_needed(cli, shop, tmp_path):
    signed = ["-CA", tmp_path / "ca.crt", "-CAkey", tmp_path / "ca.key"]
    certificate(tmp_path, "ca")
    certificate(tmp_path, "other")
    certificate(tmp_path, "server", *signed, "-addext", "subjectAltName=DNS:localhost")
    certificate(tmp_path, "client", *signed)
    config = f"""authorization {{ user: kim, password: hunter2, timeout: 30 }}
    tls {{ cert_file: "{tmp_path}/server.crt", key_file: "{tmp_path}/server.key", ca_file: "{tmp_path}/ca.crt",
           verify: true, timeout: 30 }}"""
    cli.write("rows.csv", "task\nEcho a\n")
    with Nats(tmp_path, config) as nats:
        address = f"localhost:{nats.port}"
        url, tls = f"tls://kim:hunter2@{address}", ["--nats-ca", "ca.crt", "--nats-cert", "client.pem"]
        start_worker(cli, shop, f"tls://{address}", *tls, env={"NATS_USER": "kim", "NATS_PASSWORD": "hunter2"})
        cli.run("batch", "rows.csv", "--nats", url, *tls, status=0)
        for wrong in (
            [url.replace("hunter2", "hunter3"), *tls],
            [url.replace("localhost", "127.0.0.1"), *tls],
            [url, *tls[:2]],
            [url, *tls[2:]],
            [url, "--nats-ca", "other.crt", *tls[2:]],
        ):
            stderr = cli.run("batch", "rows.csv", "--nats", *wrong, status=3, timeout=30).stderr
            assert "cannot connect to NATS" in stderr and "hunter" not in stderr
    assert shop.tasks == ["Echo a"]


def test_tls_never_falls_back_to_plain_text(cli, nats):
    cli.write("rows.csv", "task\nEcho a\n")
    cli.run("batch", "rows.csv", "--nats", nats.url.replace("nats:", "tls:"), status=3, timeout=30)


class Identity:
    """An Ed25519 key as NATS writes it, which signs the claims of a credentials file."""

    def __init__(self, folder, kind):
        self.file = folder / f"{kind}.der"
        self.openssl("genpkey", "-algorithm", "ed25519", "-outform", "DER", "-out", self.file)
        prefix = (ord(kind) - ord("A")) << 3
        public = self.openssl("pkey", "-in", self.file, "-pubout", "-outform", "DER")
        self.public = self.encode(bytes([prefix]) + public[-32:])
        self.seed = self.encode(bytes([18 << 3 | prefix >> 5, (prefix & 31) << 3]) + self.file.read_bytes()[-32:])

    @staticmethod
    def openssl(*args):
        return subprocess.run(["openssl", *args], check=True, capture_output=True).stdout

    @staticmethod
    def encode(raw):
        return base64.b32encode(raw + binascii.crc_hqx(raw, 0).to_bytes(2, "little")).decode().rstrip("=")

    def vouch(self, subject, **nats):
        def part(raw):
            return base64.urlsafe_b64encode(raw).decode().rstrip("=")

        claims = {"iss": self.public, "sub": subject.public, "iat": 1, "nats": {"version": 2, **nats}}
        text = ".".join(part(json.dumps(value).encode()) for value in ({"typ": "JWT", "alg": "ed25519-nkey"}, claims))
        (signed := self.file.with_suffix(".txt")).write_text(text)
        return f"{text}.{part(self.openssl('pkeyutl', '-sign', '-rawin', '-inkey', self.file, '-in', signed))}"


def test_a_credentials_file_signs_in(cli, shop, tmp_path):
    (tmp_path / "system").mkdir()
    operator, account, user = (Identity(tmp_path, kind) for kind in "OAU")
    system = Identity(tmp_path / "system", "A")
    unlimited = dict.fromkeys(["subs", "data", "payload"], -1)
    limits = {**unlimited, **dict.fromkeys(["conn", "mem_storage", "disk_storage", "streams", "consumer"], -1)}
    config = f"""operator: {operator.vouch(operator, type="operator")}
    system_account: {system.public}
    resolver: MEMORY
    resolver_preload: {{
      {system.public}: {operator.vouch(system, type="account")}
      {account.public}: {operator.vouch(account, type="account", limits=limits)}
    }}"""
    blocks = {"NATS USER JWT": account.vouch(user, type="user", **unlimited), "USER NKEY SEED": user.seed}
    cli.write("user.creds", "".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n\n" for k, v in blocks.items()))
    cli.write("rows.csv", "task\nEcho a\n")
    with Nats(tmp_path, config) as nats:
        cli.run("batch", "rows.csv", "--nats", nats.url, status=3)
        start_worker(cli, shop, nats.url, "--nats-creds", "user.creds")
        cli.run("batch", "rows.csv", "--nats", nats.url, "--nats-creds", "user.creds", status=0)


def account(limits, server=""):
    users = "users: [{user: kim, password: pw}]"
    jetstream = f", jetstream: {{{limits}}}" if limits else ""
    return f"jetstream {{{server}}}\naccounts {{ A: {{ {users}{jetstream} }} }}\nno_auth_user: kim\n"


@pytest.mark.parametrize(
    ("config", "running", "size"),
    [
        (account("max_ack_pending: 10000, max_bytes_required: true, max_file: 8MB"), 10000, 2 << 20),
        (
            account("max_bytes_required: true, disk_max_stream_bytes: 1MB", "limits {max_ack_pending: 999}"),
            976,
            1 << 20,
        ),
        (account("max_bytes_required: true", "max_file_store: 100MB"), 1000000, 64 << 20),
    ],
    ids=["account", "stream", "server"],
)
def test_the_queue_is_made_within_the_limits_of_the_account_and_the_server(cli, shop, tmp_path, config, running, size):
    with Nats(tmp_path, config) as nats:
        worker = start_worker(cli, shop, nats.url)
        expect(finish(cli.start("batch", cli.write("rows.csv", "task\nLook\n"), "--nats", nats.url)), "success", [True])
        stop(worker)
        assert nats.request("$JS.API.CONSUMER.INFO.TABWRIGHT_JOBS.workers", {})["config"]["max_ack_pending"] == running
        stream = nats.request("$JS.API.STREAM.INFO.TABWRIGHT_JOBS", {})["config"]
        assert (stream["max_bytes"], stream["discard"]) == (size, "new")


@pytest.mark.parametrize(
    ("limits", "reason"), [("max_streams: 1", "maximum number of streams"), ("", "not enabled for account")]
)
def test_a_refused_set_up_gives_the_servers_own_reason(cli, shop, tmp_path, limits, reason):
    with Nats(tmp_path, account(limits)) as nats:
        stderr = cli.run("worker", "--nats", nats.url, *shop.flags, status=3).stderr
    assert reason in stderr and ("--jetstream" in stderr) == (not limits)
