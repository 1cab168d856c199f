"""Rich editors and code editors, checked in their own document models."""

import json

import pytest
from steps import choose, click, fill, press, step

EDITOR = "contenteditable"


def test_quill_takes_text_and_formats_from_its_toolbar(app):
    steps = [
        step(
            fill(EDITOR, "Dear Kim\nThanks, "), click("bold"), fill(EDITOR, "Zoë 👩‍🔬", clear=False), click("Publish")
        ),
        step(fill(EDITOR, "Title"), choose("Normal", "Heading 2"), click("Publish"), sees=[r"Thanks, \*\*Zoë"]),
        step(fill(EDITOR, ""), click("Publish")),
        step(sees=["Write the news"]),
    ]
    first, second, _ = app("quill", steps)
    assert first == "<p>Dear Kim</p><p>Thanks, <strong>Zoë 👩‍🔬</strong></p>"
    assert second == "<h2>Title</h2>"


def test_prosemirror_takes_text_and_formats_from_its_menu(app):
    steps = [
        step(fill(EDITOR, "Dear Kim\nThanks"), click("Publish"), sees=[r"Old \*\*draft\*\*"]),
        step(fill(EDITOR, 'It\'s "fine" -- really'), click("Publish")),
        step(fill(EDITOR, "Manual"), press("Control+a"), click("Add or remove link")),
        step(fill("Link target", "/manual"), press("Enter"), click("Publish")),
        step(),
    ]
    assert app("prosemirror", steps) == [
        'doc(paragraph("Dear Kim"), paragraph("Thanks"))',
        'doc(paragraph("It’s “fine” — really"))',
        'doc(paragraph(link("Manual")))',
    ]


CODE = 'web:\n  ports: [80, 443]\n  env: {mode: "live"}\n\n  hosts:\n    - a\n' + "".join(
    f"k{n}: {n}\n" for n in range(80)
)


@pytest.mark.parametrize("page", ["ace", "codemirror5", "codemirror6", "monaco", "monaco#textarea"])
def test_code_arrives_exactly_and_its_indents_are_shown(app, page):
    name, sign, fragment = page.partition("#")
    steps = [step(fill("<textarea|role=textbox", CODE), click("Save"), sees=[r"\t {4}- name", r"\t {6}run:"]), step()]
    assert [json.loads(saved) for saved in app(name, steps, sign + fragment)] == [CODE]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("draft", "unstyled:One|unstyled:Two"),
        ("lexical", "paragraph:One|paragraph:Two"),
        ("tinymce", "<p>One</p><p>Two</p>"),
    ],
)
def test_each_line_becomes_a_paragraph(app, name, saved):
    assert app(name, [step(fill(EDITOR, "One\nTwo"), click("Publish"), sees=["Old draft"]), step()]) == [saved]


def test_selected_words_are_formatted(app):
    steps = [
        step({"select_text": {"text": "draft"}}, sees=["## Old draft"]),
        step(click("Italic"), click("Publish")),
        step(sees=[r"## Old \*draft\*"]),
    ]
    assert app("tinymce", steps) == ["<h2>Old <em>draft</em></h2>"]
