"""Every relative link in the Markdown files, and every page of the manual that a source file names, is there."""

import re
import subprocess

import pytest
from harness import ROOT

FENCED = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)


def tracked(*patterns):
    listed = subprocess.run(["git", "ls-files", "-z", *patterns], cwd=ROOT, text=True, capture_output=True)
    if listed.returncode:
        pytest.skip("this is not a git checkout")
    return [ROOT / name for name in listed.stdout.split("\0") if (ROOT / name).is_file()]


def anchors(page):
    """The ids that GitHub gives to the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            yield f"{page.relative_to(ROOT)}: {link}"


def test_relative_links_and_anchors_resolve():
    pages = tracked("*.md", ":!prompts/sections")
    assert ROOT / "README.md" in pages
    assert [link for page in pages for link in broken_links(page)] == []


def test_pages_that_code_and_messages_name_exist():
    named = {
        (str(file.relative_to(ROOT)), page.decode())
        for file in tracked("*")
        for page in re.findall(rb"(?<![\w/])docs/[\w/-]+\.md", file.read_bytes())
    }
    assert named
    assert sorted(pair for pair in named if not (ROOT / pair[1]).is_file()) == []
