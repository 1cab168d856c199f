#include "batch/xlsx/archive.h"

#include <expat.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

enum { MAX_UNPACKED_MIB = 256, MAX_DEPTH = 64, MAX_TOKEN_SIZE = 1 << 20, PIECE_SIZE = 64 << 10 };

static tw_status damaged(tw_op *op, const char *part, const char *reason)
{
    return tw_op_fail(op, TW_EUSAGE, "the workbook is damaged (%s: %s); save it again, or as CSV",
                      part, reason);
}

/* These are the sizes that the archive claims. Reading holds each part to its own. */
static tw_status check_size(tw_op *op, zip_t *archive)
{
    zip_uint64_t left = (zip_uint64_t)MAX_UNPACKED_MIB << 20;
    zip_stat_t part;
    for (zip_uint64_t i = 0; zip_stat_index(archive, i, 0, &part) == 0; i++) {
        if (part.size > left)
            return tw_op_fail(op, TW_EUSAGE,
                              "the workbook unpacks to more than the limit of %d MiB; split it, or "
                              "save the sheet as CSV",
                              MAX_UNPACKED_MIB);
        left -= part.size;
    }
    return TW_OK;
}

tw_status tw_archive_open(tw_op *op, const tw_buf *bytes, zip_t **out)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(bytes->data, bytes->size, 0, &error);
    if (!(*out = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL))
        zip_source_free(source);
    tw_status rc = *out ? check_size(op, *out) : damaged(op, "ZIP", zip_error_strerror(&error));
    zip_error_fini(&error);
    return rc;
}

bool tw_archive_has(zip_t *archive, const char *part)
{
    return zip_name_locate(archive, part, ZIP_FL_NOCASE) >= 0;
}

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

const char *tw_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(local_name(*attributes), name) == 0)
            return attributes[1];
    return "";
}

bool tw_xml_flag(const char **attributes, const char *name)
{
    const char *value = tw_xml_attribute(attributes, name);
    return tw_str_equal(value, "1") || tw_str_equal(value, "true");
}

int tw_xml_count(const char *text)
{
    long number = strtol(text, NULL, 10);
    return number >= 0 && number <= INT_MAX ? (int)number : 0;
}

typedef struct {
    tw_op *op;
    const char *part;
    const tw_xml_visitor *visitor;
    XML_Parser parser;
    tw_status status;
    tw_buf text;
    int depth;
    size_t since_tag; /* bytes, to the nearest piece */
} reading;

static bool goes_on(const reading *r)
{
    return !r->status && !(r->visitor->has_enough && *r->visitor->has_enough);
}

static void end_tag(reading *r)
{
    tw_buf_truncate(&r->text, 0);
    r->since_tag = 0;
    if (!goes_on(r))
        XML_StopParser(r->parser, XML_FALSE);
}

static void on_open(void *user, const char *name, const char **attributes)
{
    reading *r = user;
    if (goes_on(r) && ++r->depth > MAX_DEPTH)
        r->status = damaged(r->op, r->part, "it is nested too deeply");
    if (goes_on(r) && r->visitor->open)
        r->status = r->visitor->open(r->op, r->visitor->user, local_name(name), attributes);
    end_tag(r);
}

static void on_close(void *user, const char *name)
{
    reading *r = user;
    r->depth--;
    if (goes_on(r) && !(r->status = tw_buf_check(r->op, &r->text)) && r->visitor->close)
        r->status =
            r->visitor->close(r->op, r->visitor->user, local_name(name), tw_buf_text(&r->text));
    end_tag(r);
}

static void on_text(void *user, const char *text, int size)
{
    tw_buf_add(&((reading *)user)->text, text, (size_t)size);
}

/* No workbook has one, and its entities could grow without limit. */
static void on_doctype(void *user, const char *name, const char *system, const char *id,
                       int has_subset)
{
    reading *r = user;
    (void)name, (void)system, (void)id, (void)has_subset;
    r->status = damaged(r->op, r->part, "it has a DOCTYPE");
    end_tag(r);
}

static tw_status parse(reading *r, zip_file_t *file, zip_uint64_t left)
{
    for (zip_int64_t size = 1; size && goes_on(r) && !(r->status = tw_op_check(r->op));) {
        void *piece = XML_GetBuffer(r->parser, PIECE_SIZE);
        if (!piece)
            return tw_op_nomem(r->op);
        if ((size = zip_fread(file, piece, PIECE_SIZE)) < 0)
            return damaged(r->op, r->part, zip_file_strerror(file));
        if ((zip_uint64_t)size > left)
            return damaged(r->op, r->part, "it is larger than it says");
        if ((r->since_tag += (size_t)size) > MAX_TOKEN_SIZE)
            return damaged(r->op, r->part, "a text in it is over 1 MiB");
        left -= (zip_uint64_t)size;
        if (XML_ParseBuffer(r->parser, (int)size, !size) != XML_STATUS_OK && goes_on(r))
            return damaged(r->op, r->part, XML_ErrorString(XML_GetErrorCode(r->parser)));
    }
    return r->status;
}

tw_status tw_archive_read(tw_op *op, zip_t *archive, const char *part,
                          const tw_xml_visitor *visitor)
{
    zip_stat_t info;
    zip_file_t *file = zip_stat(archive, part, ZIP_FL_NOCASE, &info) == 0
                           ? zip_fopen_index(archive, info.index, 0)
                           : NULL;
    if (!file)
        return damaged(op, part, zip_strerror(archive));
    reading r = {op, part, visitor, XML_ParserCreate(NULL)};
    if (r.parser) {
        XML_SetUserData(r.parser, &r);
        XML_SetElementHandler(r.parser, on_open, on_close);
        XML_SetCharacterDataHandler(r.parser, on_text);
        XML_SetStartDoctypeDeclHandler(r.parser, on_doctype);
    }
    tw_status rc = r.parser ? parse(&r, file, info.size) : tw_op_nomem(op);
    XML_ParserFree(r.parser);
    zip_fclose(file);
    tw_buf_clear(&r.text);
    return rc;
}
