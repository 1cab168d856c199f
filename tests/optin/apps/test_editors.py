"""Quill and ProseMirror, checked in their own document models."""

from steps import choose, click, fill, press, step

EDITOR = "contenteditable"


def test_quill_takes_text_and_formats_from_its_toolbar(app):
    steps = [
        step(
            fill(EDITOR, "Dear Kim\nThanks, "), click("bold"), fill(EDITOR, "Zoë 👩‍🔬", clear=False), click("Publish")
        ),
        step(fill(EDITOR, "Title"), choose("Normal", "Heading 2"), click("Publish"), sees=["Thanks, Zoë"]),
        step(fill(EDITOR, ""), click("Publish")),
        step(sees=["Write the news"]),
    ]
    first, second, _ = app("quill", steps)
    assert first == "<p>Dear Kim</p><p>Thanks, <strong>Zoë 👩‍🔬</strong></p>"
    assert second == "<h2>Title</h2>"


def test_prosemirror_takes_text_and_formats_from_its_menu(app):
    steps = [
        step(fill(EDITOR, "Dear Kim\nThanks"), click("Publish"), sees=["Old draft"]),
        step(fill(EDITOR, 'It\'s "fine" -- really'), click("Publish")),
        step(fill(EDITOR, "Manual"), press("Control+a"), click("Add or remove link")),
        step(fill("Link target", "/manual"), press("Enter"), click("Publish")),
        step(),
    ]
    assert app("prosemirror", steps) == [
        'doc(paragraph("Dear Kim", hard_break, "Thanks"))',
        'doc(paragraph("It’s “fine” — really"))',
        'doc(paragraph(link("Manual")))',
    ]
