"""Never run: mypy checks it against the installed package."""

from typing import Any, assert_type

from pydantic import BaseModel
from tabwright import Agent, AsyncAgent, Browser, Outcome, Result


class Product(BaseModel):
    name: str


agent = Agent(output_schema=Product, max_steps=3, allow_domain=["example.com"], var={"month": "May"})
assert_type(agent.run("Find it").data, Product | None)
assert_type(agent.step(), Result[Product] | None)


@agent.action("Count.", terminates_sequence=True)
def count(word: str) -> int:
    return len(word)


assert_type(count("a"), int)


async def main() -> None:
    async with Browser(headed=True) as browser, AsyncAgent(browser=browser, on_event=print) as plain:
        assert_type((await plain.run("Find it")).data, Any | None)
        assert_type(await plain.click("Sign in"), Outcome)
        assert_type(await plain.extract("The kettle", Product), Product)


assert_type(agent.click({"button": "Buy", "row": "Mug"}, button="right"), Outcome)
assert_type(agent.click(agent.all("Buy")[0])["text"], str)
assert_type(agent.rows("Stock"), list[dict[str, str]])
assert_type(agent.rows(schema=Product), list[Product])
assert_type(agent.screenshot(), bytes)
assert_type(agent.extract("The kettles", list[Product]), list[Product])
assert_type(agent.run("Count them", fresh=True, output_schema=int, max_steps=5).data, int | None)
assert_type(agent.act([{"input": {"target": "Name", "text": "Ann"}}]), list[Outcome])
assert_type(agent.act("Sign out", reuse=True).success, bool)

# Under --strict, mypy reports an ignore that was not needed.
Agent(max_step=3)  # type: ignore[call-arg]
Browser(vision="sometimes")  # type: ignore[arg-type]
agent.start("Find it", headed=True)  # type: ignore[call-arg]
agent.act({"click": {"indx": 3}})  # type: ignore[call-overload]
agent.click("Buy", button="top")  # type: ignore[arg-type]
