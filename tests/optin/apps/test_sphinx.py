"""Python's documentation, a large Sphinx site whose search runs in the browser."""

from steps import click, fill, press, step


def test_a_search_is_waited_for_and_leads_to_the_answer(docs, play):
    play(
        f"{docs}/index.html",
        [
            step(fill("<input.*Quick search", "removeprefix"), press("Enter")),
            step(click(r">str\.removeprefix"), sees=["Search finished"]),
            step(
                {"find_text": {"text": "Return a copy of the string left filled"}}, sees=["If the string starts with"]
            ),
            step(sees=["zfill"], lacks=["Truth value testing for"]),
        ],
    )


def test_the_largest_page_is_read_where_the_viewport_is(docs, play):
    play(
        f"{docs}/genindex-all.html",
        [
            step(click(">Z$")),
            step(click(r">zfill\(\)"), lacks=["abs\\(\\)"]),
            step(sees=["left filled with ASCII"]),
        ],
    )
