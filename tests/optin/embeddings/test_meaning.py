"""Memory search finds what is meant, with a real model behind an OpenAI-compatible endpoint."""

import contextlib
import json

import numpy
import onnxruntime
import pytest
from harness import Cli, Loopback, ScriptedModel
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
PADDING = 0

# No question shares a word with its note.
NOTES = {
    "food allergies": "Never order anything containing peanuts; they make me ill",
    "what car do I own": "Drives a blue Volvo estate",
    "pets": "Has two cats and an old dog",
    "airplane seating preference": "Book the aisle on long flights",
    "when to reach the doctor": "The clinic answers calls before noon",
    "how should purchases be paid": "Use the Visa credit card at checkout",
    "spouse": "Married to Alex since 2019",
    "favourite music": "Loves jazz records, above all Coltrane",
}


class Embedder(Loopback):
    def __init__(self):
        super().__init__()
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
        self.model = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
        self.texts = []

    def flags(self, name="minilm"):
        return ["--embedding-model", name, "--embedding-url", f"http://127.0.0.1:{self.server_port}/v1"]

    def serve(self, http, body):
        text = json.loads(body)["input"]
        text = text if isinstance(text, str) else text[0]
        self.texts.append(text)
        ids = numpy.array([[token for token in self.tokenizer.encode(text).ids if token != PADDING]])
        inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
        vector = self.model.run(None, inputs)[0][0].mean(axis=0)
        http.reply(200, json.dumps({"data": [{"index": 0, "embedding": vector.tolist()}]}), "application/json")


@pytest.fixture(scope="module")
def embedder():
    with Embedder() as server:
        yield server


@pytest.fixture
def cli(tmp_path):
    with contextlib.closing(Cli(tmp_path)) as program:
        for note in NOTES.values():
            program.run("memory", "add", note, status=0)
        yield program


@pytest.mark.parametrize("question", NOTES)
def test_meaning_finds_what_words_miss(cli, embedder, question):
    assert cli.json("memory", "search", question) == []
    assert cli.json("memory", "search", question, *embedder.flags())[0]["text"] == NOTES[question]


def test_an_exact_code_still_comes_first(cli, embedder):
    cli.run("memory", "add", "The plumber's last bill had the reference zq4471", status=0)
    assert "zq4471" in cli.json("memory", "search", "zq4471", *embedder.flags())[0]["text"]


def test_a_note_is_embedded_once_for_each_model(cli, embedder):
    embedder.texts.clear()
    for name in ("minilm", "minilm", "another"):
        cli.json("memory", "search", "pets", *embedder.flags(name))
    assert embedder.texts.count(NOTES["pets"]) == 2


def test_a_run_gets_the_note_that_its_task_means(cli, embedder):
    first = {"system": ["peanuts"], "not_system": ["Coltrane"], "act": [{"memory_search": {"query": "pets"}}]}
    with ScriptedModel([first, {"told": ["two cats"]}], {}) as model:
        cli.json("run", "food allergies", "--memory", "--memory-tokens", "60", *embedder.flags(), *model.flags)
    assert model.faults == []
