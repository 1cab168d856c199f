"""Rich text in a form that compares equal whichever editor wrote it."""

import html
import re


def blocks(markup: str) -> list[tuple[str, str]]:
    """Each heading, paragraph and list item that is not empty; bold is marked **so**."""
    markup = re.sub(r"</?(b|strong)>", "**", re.sub(r"<br\s*/?>", "\n", markup))
    markup = re.sub(r"<ol\b.*?</ol>", lambda m: re.sub(r"(</?)li\b", r"\1numbered", m[0]), markup, flags=re.S)
    found = re.findall(r"<(h\d|p|li|numbered)\b[^>]*>(.*?)</\1>", markup, re.S)
    texts = [(tag, html.unescape(inner).replace("\xa0", " ").strip()) for tag, inner in found]
    return [(tag, text) for tag, text in texts if text]
