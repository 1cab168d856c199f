"""Never run: mypy checks it against the installed package."""

from typing import Any, assert_type

from pydantic import BaseModel
from tabwright import Agent, AsyncAgent, Browser, Result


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
