#include "batch/xlsx/workbook.h"

#include <stdlib.h>
#include <string.h>

#include "base/system/file.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

/* Excel's own are lower. */
enum { MAX_RELATIONS = 5000, MAX_FORMATS = 1000, MAX_STYLES = 100000 };

typedef struct {
    int id;
    const char *code;
} style;

/* ECMA-376, part 1, 18.8.30. The dates that are left out depend on the reader's region. */
static const char *const built_in_formats[] = {
    [1] = "0",
    [2] = "0.00",
    [3] = "#,##0",
    [4] = "#,##0.00",
    [5] = "$#,##0;($#,##0)",
    [6] = "$#,##0;($#,##0)",
    [7] = "$#,##0.00;($#,##0.00)",
    [8] = "$#,##0.00;($#,##0.00)",
    [9] = "0%",
    [10] = "0.00%",
    [11] = "0.00E+00",
    [12] = "# ?/?",
    [13] = "# ?\?/??",
    [15] = "d-mmm-yy",
    [16] = "d-mmm",
    [17] = "mmm-yy",
    [18] = "h:mm AM/PM",
    [19] = "h:mm:ss AM/PM",
    [20] = "h:mm",
    [21] = "h:mm:ss",
    [32] = "h:mm",
    [33] = "h:mm:ss",
    [37] = "#,##0;(#,##0)",
    [38] = "#,##0;(#,##0)",
    [39] = "#,##0.00;(#,##0.00)",
    [40] = "#,##0.00;(#,##0.00)",
    [41] = "#,##0;(#,##0);-",
    [42] = "$#,##0;$(#,##0);$-",
    [43] = "#,##0.00;(#,##0.00);-",
    [44] = "$#,##0.00;$(#,##0.00);$-",
    [45] = "mm:ss",
    [46] = "[h]:mm:ss",
    [47] = "mm:ss.0",
    [48] = "##0.0E+0",
};

const char *tw_workbook_format(const tw_workbook *book, int index, bool *is_regional)
{
    style s = {0};
    if ((size_t)index < book->styles.size / sizeof s)
        memcpy(&s, book->styles.data + (size_t)index * sizeof s, sizeof s);
    if (!s.code && (size_t)s.id < TW_COUNT(built_in_formats))
        s.code = built_in_formats[s.id];
    *is_regional = !s.code && (s.id == 14 || s.id == 22 || (s.id >= 27 && s.id <= 36) ||
                               (s.id >= 50 && s.id <= 58));
    if (*is_regional)
        return s.id == 22 ? "yyyy-mm-dd hh:mm" : "yyyy-mm-dd";
    return s.code ? s.code : "General";
}

const char *tw_workbook_text(const tw_workbook *book, int index)
{
    uint32_t start;
    if ((size_t)index >= book->text_starts.size / sizeof start)
        return NULL;
    memcpy(&start, book->text_starts.data + (size_t)index * sizeof start, sizeof start);
    return tw_buf_text(&book->texts) + start;
}

/* ---- Texts ---- */

/* _x000D_ stands for a character that XML cannot hold. Line ends become LF, as in other files. */
static void add_unescaped(tw_buf *out, const char *text)
{
    for (const char *end; *text; text = end) {
        bool is_escape = tw_str_starts(text, "_x") &&
                         strspn(text + 2, "0123456789ABCDEFabcdef") == 4 && text[6] == '_';
        uint32_t code = is_escape ? (uint32_t)strtoul(text + 2, NULL, 16) : 0;
        end = text + (is_escape ? 7 : 1 + strcspn(text + 1, "_"));
        if (!is_escape)
            tw_buf_add(out, text, (size_t)(end - text));
        else if (code && code != '\r')
            tw_utf8_encode(out, code >= 0xD800 && code < 0xE000 ? TW_REPLACEMENT_CHARACTER : code);
    }
}

void tw_rich_text_open(tw_rich_text *rich, const char *name)
{
    rich->in_reading_aid |= tw_str_equal(name, "rPh");
}

void tw_rich_text_close(tw_rich_text *rich, const char *name, const char *text)
{
    rich->in_reading_aid &= !tw_str_equal(name, "rPh");
    if (tw_str_equal(name, "t") && !rich->in_reading_aid)
        add_unescaped(rich->text, text);
}

/* ---- Reading the parts ---- */

typedef struct {
    tw_workbook *book;
    const char *folder; /* of the part whose relations are being read */
    cJSON *relations;   /* [{id, type, part}] */
    tw_rich_text rich;
    uint32_t text_start;
    bool in_formats, in_styles;
} loader;

static tw_status add_within(tw_op *op, cJSON *list, int limit, cJSON *item)
{
    if (cJSON_GetArraySize(list) < limit)
        return tw_json_push(op, list, item);
    cJSON_Delete(item);
    return tw_op_fail(op, TW_EUSAGE, "the workbook has more than %d parts; save the sheet as CSV",
                      limit);
}

static tw_status open_relation(tw_op *op, void *user, const char *name, const char **attributes)
{
    loader *l = user;
    const char *target = tw_xml_attribute(attributes, "Target");
    if (!tw_str_equal(name, "Relationship"))
        return TW_OK;
    char *part = *target == '/' || tw_str_equal(l->folder, ".") ? strdup(target + (*target == '/'))
                                                                : tw_path_join(l->folder, target);
    cJSON *relation = part
                          ? tw_json("{id:%s, type:%s, part:%s}", tw_xml_attribute(attributes, "Id"),
                                    tw_path_name(tw_xml_attribute(attributes, "Type")), part)
                          : NULL;
    free(part);
    return add_within(op, l->relations, MAX_RELATIONS, relation);
}

static const cJSON *find_relation(const loader *l, const char *key, const char *value)
{
    const cJSON *relation;
    cJSON_ArrayForEach(relation, l->relations)
        if (tw_json_is(relation, key, value))
            return relation;
    return NULL;
}

static tw_status open_in_workbook(tw_op *op, void *user, const char *name, const char **attributes)
{
    loader *l = user;
    if (tw_str_equal(name, "workbookPr"))
        l->book->counts_from_1904 |= tw_xml_flag(attributes, "date1904");
    if (tw_str_equal(name, "calcPr"))
        l->book->is_uncalculated = tw_xml_flag(attributes, "fullCalcOnLoad");
    const cJSON *relation = tw_str_equal(name, "sheet")
                                ? find_relation(l, "id", tw_xml_attribute(attributes, "id"))
                                : NULL;
    if (!tw_json_is(relation, "type", "worksheet"))
        return TW_OK;
    return add_within(op, l->book->sheets, MAX_RELATIONS,
                      tw_json("{name:%s, part:%j, hidden:%b}", tw_xml_attribute(attributes, "name"),
                              tw_json_get(relation, "part"),
                              tw_str_ends_nocase(tw_xml_attribute(attributes, "state"), "hidden")));
}

static tw_status open_in_styles(tw_op *op, void *user, const char *name, const char **attributes)
{
    loader *l = user;
    tw_workbook *book = l->book;
    const char *id = tw_xml_attribute(attributes, "numFmtId");
    l->in_formats |= tw_str_equal(name, "numFmts");
    l->in_styles |= tw_str_equal(name, "cellXfs");
    bool is_format = l->in_formats && tw_str_equal(name, "numFmt");
    if ((is_format && cJSON_GetArraySize(book->formats) == MAX_FORMATS) ||
        book->styles.size > MAX_STYLES * sizeof(style))
        return tw_op_fail(op, TW_EUSAGE,
                          "the workbook has too many formats; save the sheet as CSV");
    if (is_format && !tw_json_get(book->formats, id))
        return tw_json_set(op, book->formats, id,
                           tw_json("%s", tw_xml_attribute(attributes, "formatCode")));
    if (l->in_styles && tw_str_equal(name, "xf"))
        tw_buf_add(&book->styles,
                   &(style){tw_xml_count(id), tw_json_string(book->formats, id, NULL)},
                   sizeof(style));
    return tw_buf_check(op, &book->styles);
}

static tw_status close_in_styles(tw_op *op, void *user, const char *name, const char *text)
{
    loader *l = user;
    (void)op, (void)text;
    l->in_formats &= !tw_str_equal(name, "numFmts");
    l->in_styles &= !tw_str_equal(name, "cellXfs");
    return TW_OK;
}

static tw_status open_in_texts(tw_op *op, void *user, const char *name, const char **attributes)
{
    (void)op, (void)attributes;
    tw_rich_text_open(&((loader *)user)->rich, name);
    return TW_OK;
}

static tw_status close_in_texts(tw_op *op, void *user, const char *name, const char *text)
{
    loader *l = user;
    tw_workbook *book = l->book;
    tw_rich_text_close(&l->rich, name, text);
    if (!tw_str_equal(name, "si"))
        return TW_OK;
    tw_buf_putc(&book->texts, '\0');
    tw_buf_add(&book->text_starts, &l->text_start, sizeof l->text_start);
    l->text_start = (uint32_t)book->texts.size;
    return book->texts.failed ? tw_op_nomem(op) : tw_buf_check(op, &book->text_starts);
}

/* With "" for the archive's own. */
static tw_status read_relations(tw_op *op, loader *l, const char *part)
{
    const char *name = tw_path_name(part);
    char *folder = tw_path_folder(part);
    char *path = tw_format("%.*s_rels/%s.rels", (int)(name - part), part, name);
    tw_status rc = folder && path ? TW_OK : tw_op_nomem(op);
    l->folder = folder;
    if (!rc && tw_archive_has(l->book->archive, path))
        rc = tw_archive_read(op, l->book->archive, path, &(tw_xml_visitor){open_relation, NULL, l});
    free(path);
    free(folder);
    return rc;
}

static tw_status read_related(tw_op *op, loader *l, const char *type, const tw_xml_visitor *visitor)
{
    const char *part = tw_json_string(find_relation(l, "type", type), "part", NULL);
    return part ? tw_archive_read(op, l->book->archive, part, visitor) : TW_OK;
}

static tw_status load(tw_op *op, loader *l)
{
    tw_status rc = read_relations(op, l, "");
    const char *part = tw_json_string(find_relation(l, "type", "officeDocument"), "part", "");
    /* The archive's own relations have served, and their ids would clash with the workbook's. */
    cJSON *outer = l->relations;
    if (!(l->relations = tw_json("[]")) && !rc)
        rc = tw_op_nomem(op);
    if (!rc && tw_str_ends_nocase(part, ".xml") && !(rc = read_relations(op, l, part)))
        rc = tw_archive_read(op, l->book->archive, part,
                             &(tw_xml_visitor){open_in_workbook, NULL, l});
    cJSON_Delete(outer);
    if (!rc && !l->book->sheets->child)
        rc = tw_op_fail(op, TW_EUSAGE, "this is no .xlsx workbook; save the sheet as .xlsx or CSV");
    if (!rc)
        rc = read_related(op, l, "styles", &(tw_xml_visitor){open_in_styles, close_in_styles, l});
    return rc ? rc
              : read_related(op, l, "sharedStrings",
                             &(tw_xml_visitor){open_in_texts, close_in_texts, l});
}

tw_status tw_workbook_open(tw_op *op, const tw_buf *bytes, tw_workbook *out)
{
    *out = (tw_workbook){.sheets = tw_json("[]"), .formats = tw_json("{}")};
    loader l = {out, .relations = tw_json("[]"), .rich = {&out->texts}};
    tw_status rc = out->sheets && out->formats && l.relations
                       ? tw_archive_open(op, bytes, &out->archive)
                       : tw_op_nomem(op);
    if (!rc)
        rc = load(op, &l);
    cJSON_Delete(l.relations);
    return rc;
}

void tw_workbook_clear(tw_workbook *book)
{
    zip_discard(book->archive);
    cJSON_Delete(book->sheets);
    cJSON_Delete(book->formats);
    tw_buf_clear(&book->texts);
    tw_buf_clear(&book->text_starts);
    tw_buf_clear(&book->styles);
}
