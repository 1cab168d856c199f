"""A PDF that a link leads to, in a browser that shows PDFs and in one that downloads them."""

import shutil

import pytest
from harness import Site

PDF = """%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 44>> stream
BT /F 14 Tf 20 50 Td (Invoice INV-881) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%EOF
"""


class InvoiceSite(Site):
    def serve(self, request, body):
        if request.path != "/invoice.pdf":
            return super().serve(request, body)
        if "sid=1" not in request.headers.get("Cookie", ""):
            return request.reply(403, "Sign in")
        policy = "default-src 'none'; object-src 'self'"
        return request.reply(200, PDF, "application/pdf", Cache_Control="no-store", Content_Security_Policy=policy)


SHOWN = [
    {"act": [{"extract": {"query": "the number"}}, {"save_as_pdf": {"file_name": "invoice.pdf"}}]},
    {"heard": ["It was read"]},
]
DOWNLOADED = [
    {"heard": [r"invoice\.pdf"], "act": [{"read_file": {"file_name": "downloads/invoice.pdf"}}]},
    {"heard": ["INV-881"]},
]


@pytest.mark.parametrize(("browser", "steps"), [("chromium", SHOWN), ("chromium-headless-shell", DOWNLOADED)])
def test_a_pdf_behind_a_login_is_read_and_saved(cli, model, browser, steps):
    if not shutil.which(browser):
        pytest.skip(f"{browser} is not installed")
    with InvoiceSite() as site:
        site.pages["/"] = "<a href='/invoice.pdf'>Invoice</a><script>document.cookie = 'sid=1'</script>"
        server = model(
            [{"act": [{"click": {"index": "@Invoice"}}]}, *steps], {"told": ["INV-881"], "reply": "It was read."}
        )
        flags = ["--url", site.origins["A"], "--workspace", "work", "--browser", shutil.which(browser)]
        cli.run("run", "Get the invoice", *flags, *server.flags, status=0)

    assert [path.read_text() for path in (cli.folder / "work").rglob("invoice.pdf")] == [PDF]
