"""Steps, instructions, extraction and one task's options. What the C library does for both bindings is tested here."""

import asyncio
import json
import re
import struct

import pytest
from harness import ScriptedModel, Site
from pydantic import BaseModel
from tabwright import Agent, AsyncAgent, TabwrightError
from test_python import DONE, KETTLE, Price, Product, Script, failure

SHOP = """<h1>Shop</h1><label>Name <input id=n></label><p id=out role=status>Nobody</p>
<button onclick="out.textContent = 'Hello ' + n.value">Sign in</button>
<table><caption>Stock</caption><tr><th>Item<th>Price<th>Order
<tr><td>Kettle<td>24.50<td><button onclick="this.textContent = 'Bought'">Buy</button>
<tr><td>Mug<td>3<td><button onclick="this.textContent = 'Bought'">Buy</button></table>"""
SIGN_IN = [{"input": {"target": "Name", "text": "Ann"}}, {"click": {"target": "Sign in"}}]


class Row(BaseModel):
    Item: str
    Price: float


class Replies:
    """A model hook that gives these replies as they are."""

    def __init__(self, *replies):
        self.replies, self.requests = list(replies), []

    def __call__(self, request):
        self.requests.append(request)
        return self.replies.pop(0)


@pytest.fixture(scope="module")
def shop(browser):
    with Site() as site:
        site.pages["/"] = SHOP
        site.pages["/long"] = "<p>A line of a very long page.</p>" * 5000
        yield {"browser": browser, "url": site.origins["A"]}


def test_steps_take_names_and_give_typed_values(shop):
    with Agent(**shop) as agent:
        assert "has not been observed yet" in str(failure(agent.click, 3))
        assert "has not been observed yet" in agent.act({"click": {"index": 3}})[0]["text"]
        name = 'Ann\'); "x" `${1}`'
        assert agent.input("Name", name)["effect"]["target"]["value"] == name
        agent.click("Sign in")
        assert agent.text({"role": "status"}) == f"Hello {name}"
        assert agent.rows("Stock")[1] == {"Item": "Mug", "Price": "3", "Order": "Buy"}
        assert agent.rows(schema=Row) == [Row(Item="Kettle", Price=24.5), Row(Item="Mug", Price=3)]
        assert not agent.exists(re.compile("^bought", re.I))
        agent.click(agent.all({"button": "Buy"})[1])
        assert agent.exists({"button": re.compile("^bought", re.I), "row": "Mug"})
        agent.observe()
        assert str(failure(agent.click, 999)).startswith("click: there is no element 999 on the page;")


def test_a_screenshot_is_a_png_of_the_view_an_element_or_the_page(shop):
    def size(png):
        assert png.startswith(b"\x89PNG\r\n")
        return struct.unpack(">II", png[16:24])

    with Agent(**shop, vision=False) as agent:
        agent.evaluate("document.body.style.height = '2000px'")
        assert size(agent.screenshot()) == (1280, 720)
        assert size(agent.screenshot("Sign in")) < (100, 50)
        assert size(agent.screenshot(full_page=True))[1] >= 2000


def test_no_read_shows_a_secret(shop, tmp_path):
    secrets = tmp_path / "secrets.json"
    secrets.write_text(json.dumps({shop["url"]: {"pin": "swordfish-4471"}}))
    with Agent(**shop, secrets=secrets) as agent:
        agent.input("Name", "<secret>pin</secret>")
        seen = repr([agent.click("Sign in"), agent.text(), agent.text("Name"), agent.all({"role": "status"})])
    assert "Hello <secret>pin</secret>" in seen and "swordfish" not in seen


def test_a_step_that_does_not_take_place_raises(shop):
    with Agent(**shop, disable_action="evaluate", approve="all", on_approval=lambda _: False) as agent:
        assert "2 elements" in str(failure(agent.click, "Buy"))
        assert failure(agent.click, "Sign in").code == "blocked"
        assert failure(agent.evaluate, "1").code == failure(agent.click, "Buy", button="top").code == "usage"
        assert "amount" in str(failure(agent.rows, schema=Price))
        assert "Nobody" in agent.text()


def test_steps_can_be_awaited(shop):
    async def main():
        async with AsyncAgent(**shop, on_model=Replies({"action": SIGN_IN}, {"amount": 3})) as agent:
            await agent.click({"button": "Buy", "row": "Kettle"})
            await agent.act("Sign in as Ann")
            return (await agent.rows())[0]["Order"], await agent.exists("Hello Ann"), await agent.extract("Mug", Price)

    assert asyncio.run(main()) == ("Bought", True, Price(amount=3))


def test_an_instruction_takes_one_call_and_leaves_the_history_alone(shop):
    done = {"action": [{"done": {"data": KETTLE, "success": True}}]}
    model = Replies(done, {"action": SIGN_IN}, done)
    with Agent(**shop, on_model=model, output_schema=Product) as agent:
        agent.run("Price the kettle")
        assert agent.act("Sign in as Ann").success
        assert len(model.requests) == 2 and agent.exists("Hello Ann")
        assert agent.run("And again").data.name == "Kettle"
    assert ["Price the kettle" in request["message"] for request in model.requests] == [True, False, True]
    assert "Sign in as Ann" not in model.requests[2]["message"]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ({"action": [{"click": {"index": 999}}]}, "no element 999"),
        ({"action": [{"done": {"text": "There is no such button", "success": False}}]}, "no such button"),
        ({"action": [{"navigate": {"url": "/"}}, SIGN_IN[1]]}, "click did not run"),
        ("Certainly!", "JSON"),
    ],
)
def test_an_instruction_that_fails_raises_after_its_one_call(shop, reply, reason):
    with Agent(**shop, on_model=Replies(reply)) as agent:
        error = failure(agent.act, "Sign out")
    assert (error.code, error.result.success) == ("failed", False) and reason in str(error)


def test_a_reused_instruction_needs_no_model_and_is_no_whole_task(shop, tmp_path):
    model = Replies({"action": SIGN_IN}, {"action": [DONE]})
    for name in ("Ann", "Bo Chen"):
        with Agent(**shop, on_model=model, reuse=True, home=tmp_path) as agent:
            agent.click({"button": "Buy", "row": "Mug"})
            assert agent.act(f"Sign in as {name}", var={"name": name})["reuse"]["model_used"] == (name == "Ann")
            assert agent.exists(f"Hello {name}") and agent.exists("Bought")
            assert len(model.requests) == 1
    with Agent(**shop, on_model=model, reuse=True, home=tmp_path) as agent:
        assert agent.run("Sign in as Ann", var={"name": "Ann"}).text == DONE["done"]["text"]


def test_extract_gives_only_what_fits(shop):
    wrong = {"name": "Kettle", "prices": "cheap"}
    model = Replies(wrong, f"```json\n{json.dumps(KETTLE)}\n```", wrong, "No idea", {**KETTLE, "name": "kettle"})
    model.replies += [wrong, wrong, "Two items", [24.5, 3], []]
    with Agent(**shop, on_model=model) as agent:
        assert agent.extract("The kettle", Product) == Product(**KETTLE)
        assert "data.prices" in model.requests[1]["message"]
        assert "does not fit the schema: it is no JSON: No idea" in str(failure(agent.extract, "The kettle", Product))
        assert "must start with a capital" in str(failure(agent.extract, "The kettle", Product))
        (raw,) = agent.act({"extract": {"query": "The kettle", "output_schema": Product.model_json_schema()}})
        assert raw["status"] == "failed" and "data.prices" in raw["text"]
        assert agent.extract("How many?") == "Two items"
        assert agent.extract("The prices", list[float]) == [24.5, 3]
        assert failure(agent.extract, "Anything", {"type": "prose"}).code == "usage"
        agent.navigate("/long")
        assert failure(agent.extract, "Every line", list[str]).code == "limit"


def test_a_fresh_task_has_its_own_schema_and_budget_on_the_same_tabs(shop):
    price = {"done": {"data": {"amount": 3}, "success": True}}
    model = Script({"click": {"target": "Sign in"}}, DONE, price, DONE)
    with Agent(**shop, on_model=model, max_steps=7) as agent:
        agent.run("Greet the shop")
        assert agent.run("Price the mug", fresh=True, output_schema=Price, max_steps=2).data == Price(amount=3)
        assert agent.last_result.data == Price(amount=3) and len(agent.history()) == 1
        assert agent.run("Say it in words").text == DONE["done"]["text"]
        error = failure(agent.run, "Look", headed=True)
        assert error.code == "usage" and "headed holds for the whole agent" in str(error)
    own, later = model.requests[2:]
    assert "Greet the shop" not in own["message"] and "Hello" in own["message"]
    assert "Step 3 of at most 4" in own["message"] and "currency" in json.dumps(own["schema"])
    assert "Step 4 of at most 10" in later["message"] and "currency" not in json.dumps(later["schema"])
    assert "Price the mug" in later["message"]


def test_a_resumed_run_has_the_history_that_it_had(shop):
    with Agent(**shop, on_model=Script(DONE, DONE, SIGN_IN[1])) as agent:
        agent.run("The first task")
        agent.run("The fresh task", fresh=True)
        run_id = agent.act("The instruction")["run_id"]
    model = Script(DONE)
    with Agent(**shop, on_model=model) as agent:
        assert agent.resume(run_id, "The follow-up").success
    assert set(re.findall(r"The (first|fresh|instruction|follow-up)", model.requests[0]["message"])) == {
        "fresh",
        "follow-up",
    }


def test_a_tasks_token_budget_ends_with_it(shop, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    look = {"act": [{"wait": {"seconds": 0}}]}
    with (
        ScriptedModel([look, look, {"act": [DONE]}], {}) as model,
        Agent(**shop, provider="openai", model="unpriced", base_url=model.url) as agent,
    ):
        assert "max_cost cannot be kept" in str(failure(agent.run, "Look", max_cost=1))
        spent = agent.run("Look", max_tokens=1)
        assert spent["stop_reason"] == "budget" and "max_tokens 1" in spent.text
        assert agent.run("Look").success


def test_a_step_hook_reads_the_page_and_an_event_hook_is_sent_to_it(shop):
    seen, refusals = [], set()

    def on_step(step):
        seen.append((step["actions"][0]["name"], agent.text({"role": "status"}), "Hello" in agent.observe()))
        assert "busy" in str(failure(agent.run, "Another"))

    def on_event(_):
        refusals.add(str(failure(agent.observe)))

    with Agent(**shop, on_model=Script(*SIGN_IN, DONE), on_step=on_step, on_event=on_event) as agent:
        assert agent.run("Sign in").success
    assert seen == [("input", "Nobody", False), ("click", "Hello Ann", True), ("done", "Hello Ann", True)]
    assert ["on_step" in refusal for refusal in refusals] == [True]


def test_errors_spell_options_as_keywords():
    assert str(failure(Agent, max_step=3)) == 'unknown option "max_step"; did you mean "max_steps"?'
    assert str(failure(Agent, max_steps=0)).startswith("max_steps: expected a whole number")
    with pytest.raises(TabwrightError, match="^output_schema: "), Agent(output_schema={"type": "prose"}) as agent:
        agent.history()
