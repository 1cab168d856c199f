#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/system/file.h"
#include "base/system/process.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "browser/reading/internal.h"

enum { MAX_PDF_SIZE = 100 << 20, MAX_TEXT_SIZE = 16 << 20, PDF_LIMIT_MS = 60000 };

/* ---- Text, by poppler. It runs as a child with no environment: a PDF is a stranger's file. ----
 */

/* pdftotext ends each page with a form feed. */
static void add_pages(tw_buf *out, const char *text)
{
    const char *first_end = strchr(text, '\f');
    bool several = first_end && first_end[1];
    for (int page = 1; *text; page++) {
        size_t size = strcspn(text, "\f"), used = size;
        while (used && tw_is_space(text[used - 1]))
            used--;
        if (several)
            tw_buf_printf(out, "%s[Page %d]\n", page > 1 ? "\n\n" : "", page);
        tw_utf8_repair(out, text, used);
        text += size + (text[size] != 0);
    }
}

static tw_status convert(tw_op *op, int fd, tw_buf *out)
{
    char *program = tw_process_find("pdftotext");
    if (!program)
        return tw_op_fail(
            op, TW_EFAILED,
            "reading a PDF needs pdftotext: install poppler-utils (Homebrew: poppler)");
    tw_process_options options = {
        .argv = (const char *const[]){program, "-layout", "-enc", "UTF-8", "-", "-", NULL},
        .clean_env = true,
        .fds = {fd},
    };
    tw_buf text = {0}, errors = {0};
    int exit_code = 0;
    tw_op limited;
    tw_op_init(&limited, op, PDF_LIMIT_MS);
    tw_status rc = tw_process_run(&limited, &options, MAX_TEXT_SIZE, &text, &errors, &exit_code);
    if (rc)
        rc =
            tw_op_fail(op, rc == TW_ENOMEM || tw_op_check(&(tw_op){.parent = op}) ? rc : TW_EFAILED,
                       "cannot read the PDF: %s", limited.message);
    else if (exit_code > 0 || (exit_code < 0 && !text.size))
        rc = tw_op_fail(op, TW_EFAILED, "cannot read the PDF: %s",
                        strstr(tw_buf_text(&errors), "password") ? "it needs a password"
                                                                 : "it is damaged, or is no PDF");
    else if (!tw_buf_text(&text)[strspn(tw_buf_text(&text), " \n\f")])
        rc = tw_op_fail(op, TW_EFAILED, "the PDF has no text; it may be a scan");
    else
        add_pages(out, text.data);
    tw_buf_clear(&text);
    tw_buf_clear(&errors);
    free(program);
    return rc ? rc : tw_buf_check(op, out);
}

tw_status tw_pdf_text(tw_op *op, const char *path, tw_buf *out)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return tw_op_fail(op, TW_EIO, "cannot read %s: %s", path, tw_errno_text(errno));
    tw_status rc = lseek(fd, 0, SEEK_END) > MAX_PDF_SIZE
                       ? tw_op_fail(op, TW_EFAILED, "the PDF is larger than the limit of %d MiB",
                                    MAX_PDF_SIZE >> 20)
                       : TW_OK;
    lseek(fd, 0, SEEK_SET);
    if (!rc)
        rc = convert(op, fd, out);
    tw_close(&fd);
    return rc;
}

/* ---- The PDF that a frame shows ---- */

static tw_status fetch_shown(tw_op *op, tw_world *world, tw_buf *pdf)
{
    size_t start = pdf->size;
    int64_t deadline = tw_now_ms() + PDF_LIMIT_MS;
    tw_status rc = TW_OK;
    for (bool ended = false; !rc && !ended;) {
        cJSON *piece = NULL;
        rc = tw_reading_call(op, world, "shownPdfPiece",
                             tw_json("[%z, %d]", pdf->size - start, MAX_PDF_SIZE), &piece);
        if (cJSON_IsString(piece))
            ended = !piece->valuestring[0] || !tw_base64_decode(pdf, piece->valuestring);
        cJSON_Delete(piece);
        if (!rc && !(rc = tw_buf_check(op, pdf)) && !ended && tw_now_ms() > deadline)
            rc = tw_op_fail(op, TW_EFAILED, "it did not arrive in %d s", PDF_LIMIT_MS / 1000);
    }
    size_t size = pdf->size - start;
    if (!rc && !memmem(tw_buf_text(pdf) + start, size < 1024 ? size : 1024, "%PDF-", 5))
        rc = tw_op_fail(op, TW_EFAILED, "the site sent something else when asked for it again");
    return rc == TW_EFAILED ? tw_op_wrap(op, rc, "cannot get the PDF that the page shows") : rc;
}

tw_status tw_shown_pdf_text(tw_op *op, tw_world *world, tw_buf *out)
{
    tw_buf pdf = {0};
    FILE *file = NULL; /* it has no name, so that nothing is left behind */
    tw_status rc = fetch_shown(op, world, &pdf);
    if (!rc && (!(file = tmpfile()) || fwrite(pdf.data, 1, pdf.size, file) != pdf.size ||
                fflush(file) || fseek(file, 0, SEEK_SET)))
        rc = tw_op_fail(op, TW_EFAILED, "cannot write a temporary file: %s", tw_errno_text(errno));
    tw_buf_clear(&pdf);
    if (!rc)
        rc = convert(op, fileno(file), out);
    if (file)
        fclose(file);
    return rc;
}

/* ---- Printing ---- */

typedef struct {
    tw_tab *tab;
    cJSON *params;
    tw_buf *pdf;
} print_job;

static tw_status read_stream(tw_op *op, tw_tab *tab, const char *stream, tw_buf *out)
{
    tw_status rc = TW_OK;
    for (bool ended = false; !rc && !ended;) {
        cJSON *piece = NULL;
        rc = tw_tab_call(op, tab, NULL, "IO.read", tw_json("{handle:%s, size:1000000}", stream),
                         NULL, &piece);
        if (tw_json_bool(piece, "base64Encoded", false))
            tw_base64_decode(out, tw_json_string(piece, "data", ""));
        else
            tw_buf_puts(out, tw_json_string(piece, "data", ""));
        ended = tw_json_bool(piece, "eof", true);
        cJSON_Delete(piece);
        if (!rc && !(rc = tw_buf_check(op, out)) && out->size > MAX_PDF_SIZE)
            rc = tw_op_fail(op, TW_EFAILED, "the PDF is larger than the limit of %d MiB",
                            MAX_PDF_SIZE >> 20);
    }
    tw_tab_post(tab, NULL, "IO.close", tw_json("{handle:%s}", stream));
    return rc;
}

static tw_status print(tw_op *op, void *user)
{
    const print_job *job = user;
    cJSON *reply = NULL;
    tw_status rc = tw_tab_call(op, job->tab, NULL, "Page.printToPDF", tw_json("%j", job->params),
                               &(tw_wait){.timeout_ms = PDF_LIMIT_MS}, &reply);
    if (!rc)
        rc = read_stream(op, job->tab, tw_json_string(reply, "stream", ""), job->pdf);
    cJSON_Delete(reply);
    return rc;
}

static tw_status print_params(tw_op *op, const cJSON *options, bool may_show_url, cJSON **out)
{
    static const struct {
        const char *name;
        double width, height; /* in inches */
    } papers[] = {{"Letter", 8.5, 11},
                  {"Legal", 8.5, 14},
                  {"A4", 8.27, 11.69},
                  {"A3", 11.69, 16.54},
                  {"Tabloid", 11, 17}};
    const char *paper = tw_json_string(options, "paper_format", "Letter");
    size_t i = 0;
    while (i < TW_COUNT(papers) && !tw_str_equal_nocase(papers[i].name, paper))
        i++;
    if (i == TW_COUNT(papers))
        return tw_op_fail(op, TW_EFAILED, "paper_format must be Letter, Legal, A4, A3 or Tabloid");
    *out = tw_json("{transferMode:'ReturnAsStream', paperWidth:%f, paperHeight:%f, landscape:%b,"
                   " scale:%f, printBackground:%b, displayHeaderFooter:%b, headerTemplate:%s,"
                   " footerTemplate:%s}",
                   papers[i].width, papers[i].height, tw_json_bool(options, "landscape", false),
                   tw_json_number(options, "scale", 1),
                   tw_json_bool(options, "print_background", true),
                   may_show_url && tw_json_bool(options, "display_header_footer", true),
                   tw_json_string(options, "header_template", NULL),
                   tw_json_string(options, "footer_template", NULL));
    return *out ? TW_OK : tw_op_nomem(op);
}

static bool url_holds_secret(const tw_page *page, tw_tab *tab)
{
    tw_buf url = {0}, masked = {0};
    tw_tab_url(tab, &url);
    bool holds = tw_page_mask_text(page, tw_buf_text(&url), &masked) || url.failed || masked.failed;
    tw_buf_clear(&url);
    tw_buf_clear(&masked);
    return holds;
}

tw_status tw_page_pdf(tw_op *op, tw_page *page, const cJSON *options, tw_buf *pdf)
{
    tw_world *top = NULL;
    tw_glance glance;
    tw_status rc = tw_page_top(op, page, &top);
    if (rc)
        return rc;
    print_job job = {.tab = tw_tab_retain(tw_world_tab(top)), .pdf = pdf};
    tw_tab_state state = tw_tab_get_state(job.tab);
    if (tw_str_equal(state.mime_type, "application/pdf"))
        rc = fetch_shown(op, top, pdf);
    else if (!(rc = print_params(op, options, !url_holds_secret(page, job.tab), &job.params)) &&
             !(rc = tw_secrets_glance(op, page, top, &glance)))
        rc =
            glance.may_show_secrets ? tw_secrets_leave_out(op, page, print, &job) : print(op, &job);
    cJSON_Delete(job.params);
    tw_tab_release(job.tab);
    return rc;
}

tw_status tw_page_printout(tw_op *op, tw_page *page, const char *html, tw_buf *pdf)
{
    tw_world *top = NULL;
    tw_buf masked = {0};
    tw_page_mask_text(page, html, &masked);
    tw_status rc = tw_buf_check(op, &masked);
    if (!rc && *html && !(rc = tw_page_top(op, page, &top)))
        rc = tw_reading_call(op, top, "stagePrintout", tw_json("[%s]", masked.data), NULL);
    if (!rc)
        rc = tw_page_pdf(op, page, NULL, pdf);
    tw_buf_clear(&masked);
    tw_op cleanup;
    tw_op_init(&cleanup, op, 0);
    if (*html && !tw_page_top(&cleanup, page, &top))
        tw_reading_call(&cleanup, top, "stagePrintout", tw_json("['']"), NULL);
    return rc;
}
