"""Real servers accept our schema, and a real model's actions run. How well it does is printed."""

import contextlib
import json
import os
import socket
import subprocess
import urllib.request
from pathlib import Path

import pytest
from harness import Cli, Site, wait_until

CACHE = Path(os.environ["LIVE_MODEL_CACHE"])
THREADS = os.environ.get("LIVE_MODEL_THREADS", "1")
TASK = "Click the Subscribe button. Then finish with done and report the confirmation code."
PAGE = """<title>Newsletter</title><button onclick="report('subscribed');
this.outerHTML = '<p>Subscribed. Confirmation code: 4821</p>'">Subscribe</button>"""
CHATML = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def serving(command, health_url, env=None):
    with (CACHE / f"{command[0].name}.log").open("w") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def answers():
        assert process.poll() is None, f"the server ended: see {log.name}"
        with contextlib.suppress(OSError), urllib.request.urlopen(health_url):
            return True

    try:
        wait_until(answers, 300)
        yield
    finally:
        process.terminate()
        process.wait()


class Ollama:
    program = CACHE / "ollama/bin/ollama"

    def __init__(self):
        self.url = f"http://127.0.0.1:{free_port()}"
        own = {"OLLAMA_HOST": self.url, "OLLAMA_MODELS": CACHE / "ollama-models", "HOME": CACHE / "ollama-home"}
        self.env = {**os.environ, **own, "OLLAMA_NO_CLOUD": "1"}
        own["HOME"].mkdir(exist_ok=True)

    def call(self, *args):
        return subprocess.run([self.program, *args], env=self.env, capture_output=True, text=True, check=True).stdout

    def add(self, name, source):
        """Imports a GGUF file or a folder of safetensors, and returns the model's GGUF file."""
        if f"{name}:" not in self.call("list"):
            recipe = CACHE / "Modelfile"
            recipe.write_text(f'FROM {source}\nTEMPLATE """{CHATML}"""\nPARAMETER stop <|im_end|>\n')
            self.call("create", name, "-f", recipe)
        lines = self.call("show", name, "--modelfile").splitlines()
        return next(line.removeprefix("FROM ") for line in lines if line.startswith("FROM "))


@pytest.fixture(scope="module")
def ollama():
    server = Ollama()
    with serving([server.program, "serve"], server.url, server.env):
        yield server


@pytest.fixture(scope="module")
def gguf(ollama):
    model = CACHE / "smollm2-1.7b-q4_0.gguf"
    if not model.exists():
        whole = ollama.add("smollm2-whole", CACHE / "SmolLM2-1.7B-Instruct")
        subprocess.run(
            [CACHE / "llama/bin/llama-quantize", "--pure", whole, model, "Q4_0", THREADS],
            check=True,
            capture_output=True,
        )
    return model


@pytest.fixture(scope="module")
def llama_url(gguf):
    port = free_port()
    options = f"--host 127.0.0.1 --port {port} -t {THREADS} -c 4096 -np 1 -n 200 --chat-template chatml"
    with serving([CACHE / "llama/bin/llama-server", "-m", gguf, *options.split()], f"http://127.0.0.1:{port}/health"):
        yield f"http://127.0.0.1:{port}/v1"


@pytest.fixture
def drive(tmp_path):
    """Runs the task, prints what happened, and returns the events."""

    def run(*flags, steps):
        with Site() as site, contextlib.closing(Cli(tmp_path)) as cli:
            site.pages["/"] = PAGE
            common = f"--flash --vision off --temperature 0 --max-actions 1 --max-steps {steps} --model-timeout 20m"
            command = ["run", TASK, "--url", site.origins["A"], *common.split(), "--events", "--json", *flags]
            ended = cli.run(*command, env={"OPENAI_API_KEY": None}, timeout=3000)
            events = [json.loads(line) for line in ended.stderr.splitlines() if line.startswith("{")]
            for event in events:
                if event["type"] in ("model_reply", "action_finished", "reply_rejected", "notice"):
                    print(event["type"], *(event.get(key, "") for key in ("status", "text", "error", "usage", "ms")))
            print("the page saw:", site.events, "\nresult:", ended.stdout)
            return events

    return run


def assert_schema_accepted_and_actions_ran(events):
    assert [e["text"] for e in events if e.get("kind") == "step_down"] == []
    assert any(e["type"] == "model_reply" and e["usage"]["output_tokens"] for e in events)
    # Step 0 is the opening of --url, which is not the model's doing.
    assert any(e["type"] == "action_finished" and e["status"] == "ok" and e["step"] > 0 for e in events)


def test_a_model_in_llama_cpp_drives_the_browser(drive, llama_url):
    assert_schema_accepted_and_actions_ran(drive("--provider", "llama.cpp", "--base-url", llama_url, steps=3))


def test_llama_cpp_accepts_the_strict_schema_too(drive, llama_url):
    flags = ["--provider", "openai", "--model", "smollm2", "--base-url", llama_url]
    assert_schema_accepted_and_actions_ran(drive(*flags, steps=2))


FORM = """<title>Shop</title><h1>Your order</h1>
<p><label>Name <input oninput="seen.add('name ' + value)"></label>
<p><label>City <input oninput="seen.add('city ' + value)"></label>
<p><label>Size <select onchange="report(value)"><option>Small<option>Large</select></label>
<p><label><input type="checkbox" onchange="report('gift')">Gift wrap</label>
<p><label><input type="radio" onchange="report('express')">Express</label>
<p><a href="#help" onclick="report('help')">Help</a> <a href="#terms" onclick="report('terms')">Terms</a>
<p><button onclick="report('save')">Save</button> <button onclick="report('cancel')">Cancel</button>
<script>const seen = {add: text => /Ann$|Oslo$/.test(text) && report(text)}</script>"""
PLAIN_ACTIONS = {
    "Click the Save button.": "save",
    "Click the Cancel button.": "cancel",
    "Open the Help link.": "help",
    "Open the Terms link.": "terms",
    "Tick Gift wrap.": "gift",
    "Choose Express.": "express",
    "Type Ann into Name.": "name Ann",
    "Type Oslo into City.": "city Oslo",
    "Set Size to Large.": "Large",
    "Save the order.": "save",
}


def test_how_many_plain_actions_a_small_model_gets_right(tmp_path, ollama_flags):
    flags = "--flash --vision off --temperature 0 --max-actions 1"
    flags += " --max-steps 2 --model-timeout 20m"  # On its last step a model can only say `done`.
    right = 0
    for task, wanted in PLAIN_ACTIONS.items():
        with Site() as site, contextlib.closing(Cli(tmp_path)) as cli:
            site.pages["/"] = FORM
            with cli.start("run", task, "--url", site.origins["A"], *ollama_flags, *flags.split(), "--events") as run:
                events = (json.loads(line) for line in run.stderr if line.startswith("{"))
                first = next((e["text"] for e in events if e["type"] == "model_reply"), None)
                next((e for e in events if e["type"] == "step_finished"), None)
                run.terminate()
            right += site.events == [wanted]
            print(task, first, site.events, flush=True)
    print(f"{right} of {len(PLAIN_ACTIONS)} right")
    assert right


@pytest.fixture
def ollama_flags(ollama, gguf):
    ollama.add("smollm2", gguf)
    fields = ["--model-field", f"options.num_thread={THREADS}", "--model-field", "options.num_predict=200"]
    return ["--provider", "ollama", "--model", "smollm2", "--context-window", "8192", "--base-url", ollama.url, *fields]


def test_a_model_in_ollama_drives_the_browser(drive, ollama_flags):
    assert_schema_accepted_and_actions_ran(drive(*ollama_flags, steps=3))


def test_ollama_reports_an_overflow_and_does_not_cut_the_prompt(drive, ollama_flags):
    events = drive(*ollama_flags, "--model-field", "options.num_ctx=256", steps=2)
    assert {e["finish"] for e in events if e["type"] == "model_reply"} == {"overflow"}
