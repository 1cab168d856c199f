"""What --cite leaves in the files that the user opens."""

import csv
import json
from pathlib import Path

import pytest

UNSEEN = " [UNVERIFIED - not seen on any page]"


def done(text, *files, success=True):
    return {"act": [{"done": {"text": text, "success": success, "files_to_display": list(files)}}]}


def write(name, content, **more):
    return {"write_file": {"file_name": name, "content": content, **more}}


@pytest.fixture
def url(site):
    site.pages["/"] = "<title>Tide tables</title><p>High water is 4210 mm. See the /almanac.</p>"
    site.pages["/odd"] = '<title>A "b", [c](d) &lt;i></title><p>Odd</p>'
    return site.origins["A"] + "/"


def research(cli, server, url, *flags, status=0):
    return cli.json("run", "Tides?", "--url", url, "--cite", "--workspace", "w", *server.flags, *flags, status=status)


def test_the_report_has_real_titles_a_sources_section_and_marks_on_what_is_unproven(cli, model, url):
    draft = (
        f"High is 4210 mm [citation:Invented]({url}).\n"
        f"Low is 7733 mm [citation:The Almanac]({url}almanac), or `depth(7733)`, see [this]({url}none).\n"
    )
    answer = done("See the file.", "outputs/r.md")
    server = model([{"act": [write("outputs/r.md", draft)]}, answer, {"told": ["never opened"], **answer}])

    research(cli, server, url)

    assert (cli.folder / "w/outputs/r.md").read_text() == (
        f"High is 4210 mm [citation:Tide tables]({url}).\n"
        f"Low is 7733{UNSEEN} mm [citation:UNVERIFIED - page never visited]({url}almanac), "
        f"or `depth(7733)`{UNSEEN}, see [this]({url}none){UNSEEN}.\n"
        f"\n<!-- sources -->\n\n## Sources\n\n- [Tide tables]({url})\n"
        f"\n## Cited, but never visited\n\n- {url}almanac\n"
        f"\n## Not seen on any page\n\n- 7733\n- {url}none\n\n<!-- /sources -->\n"
    )


def test_a_follow_up_renews_the_sources_and_a_redirect_has_its_pages_title(cli, site, model, url):
    site.pages["/almanac"] = "<title>Almanac</title><p>Low water is 7733 mm.</p>"
    moved = f"{url}_redirect?to=/almanac"
    answer = done("See the file.", "r.md")
    first = [{"act": [write("r.md", f"Low is 7733 [citation:X]({moved}).")]}, answer, answer]
    addition = write("r.md", f"High [citation:Y]({url}).", append=True)
    server = model([*first, {"act": [addition, {"navigate": {"url": moved}}]}, answer])

    research(cli, server, url)
    assert (cli.folder / "w/r.md").read_text().count("UNVERIFIED") == 2
    cli.json("resume", "last", "Check it")

    assert (cli.folder / "w/r.md").read_text() == (
        f"Low is 7733 [citation:Almanac]({moved}).\nHigh [citation:Tide tables]({url}).\n"
        f"\n<!-- sources -->\n\n## Sources\n\n- [Almanac]({moved})\n- [Tide tables]({url})\n\n<!-- /sources -->\n"
    )


def test_each_kind_of_file_stays_valid_and_only_the_runs_own_are_changed(cli, model, url):
    cited = f"[citation:Invented]({url}odd)"
    mine = cli.write("w/outputs/mine.md", cited)
    files = {
        "outputs/r.csv": f"odd,{cited}",
        "outputs/r.json": json.dumps({"odd": cited}),
        "outputs/r.html": f"<body><p>Odd {cited}</p></body>",
        "scratch.md": cited,
    }
    server = model([{"act": [write(*file) for file in files.items()]}, done("Odd.", "outputs/mine.md")])

    research(cli, server, url + "odd")

    text = {name: (cli.folder / "w" / name).read_text() for name in files}
    [[_, cell]] = csv.reader(text["outputs/r.csv"].splitlines())
    assert cell == json.loads(text["outputs/r.json"])["odd"] and cell.startswith("[citation:A  b")
    assert f'<h2>Sources</h2>\n<ul>\n<li><a href="{url}odd">A &#34;b' in text["outputs/r.html"]
    assert "<i>" not in text["outputs/r.html"] and text["outputs/r.html"].endswith("</body>\n")
    assert mine.read_text() == text["scratch.md"].strip() == cited


def test_a_report_gets_its_sources_when_the_run_is_cut_short(cli, model, url):
    server = model([{"act": [write("outputs/r.md", f"High [citation:Invented]({url})")]}, {"status": 401}])

    research(cli, server, url, status=3)

    assert f"- [Tide tables]({url})" in (cli.folder / "w/outputs/r.md").read_text()


def test_findings_with_no_citation_are_sent_back_once_and_other_answers_never(cli, model, url):
    stubborn = model([done("It is high."), {"told": ["cites no page"], **done("It is high.")}])
    failed, pageless, quiet = model([done("No.", success=False)]), model([done("Hi.")]), model([done("HEARTBEAT_OK")])

    assert research(cli, stubborn, url)["text"] == "It is high."
    research(cli, failed, url, status=1)
    cli.json("run", "Greet me", "--cite", *pageless.flags)
    cli.run("watch", "Tides?", "--url", url, "--cite", "--rounds", 1, *quiet.flags, status=0)

    assert [len(server.calls) for server in (stubborn, failed, pageless, quiet)] == [2, 1, 1, 1]


def test_the_terminal_names_files_by_their_whole_path(cli, model):
    given = cli.write("given.txt", "Mine")
    server = model([{"act": [write("outputs/r.md", "Text")]}, done("Here.", "outputs/r.md", "given.txt")])

    shown = cli.run("run", "Write", "--allow-file", "given.txt", *server.flags, status=0).stderr

    report, other = map(Path, shown.partition("Files: ")[2].split())
    assert report.is_absolute() and report.read_text() == "Text\n" and other == given
