"""What acting on pages needs a second browser for."""

from browsers import run_task, running_browser


def test_an_attached_browser_is_sent_an_uploads_bytes(cli, site, model):
    site.pages["/"] = """<input type=file title=Resume onchange="const [f] = files;
        f.text().then(text => report([f.name, f.type, text]))">"""
    cli.write("cv.txt", "ten years of Zoë")
    server = model([{"act": [{"upload_file": {"index": "@Resume", "path": "cv.txt"}}]}])
    with running_browser(cli.folder) as browser:
        flags = ["--cdp-url", f"http://127.0.0.1:{browser.port}", "--allow-file", "cv.txt", "--approve", "off"]
        cli.json(*run_task(site, server, *flags))
    assert site.events == ["cv.txt,text/plain,ten years of Zoë"]
