#include <zip.h>

#include "batch/results/sheet.h"
#include "batch/xlsx/number_format.h"
#include "tests/fuzz/fuzz.h"

static void read_rows(const fuzz_input *in, const char *path)
{
    tw_rows rows = {0};
    tw_decoding how = {0};
    cJSON *vars = tw_json("{}");
    const tw_row_defaults defaults = {.task = "Find $name", .vars = vars, .flows = tw_json("{}")};
    bool is_read =
        fuzz_ok(in, tw_rows_read(in->op, &(tw_row_source){path, .how = &how}, &defaults, &rows));
    for (size_t i = 0; is_read && i < rows.count; i++) {
        tw_row row;
        REQUIRE(tw_rows_load(in->op, &rows, &rows.entries[i], &row) == TW_OK);
        REQUIRE(tw_rows_find(&rows, row.key) == &rows.entries[i]);
        tw_row_clear(&row);
    }
    tw_rows_clear(&rows);
    tw_buf_clear(&how.warnings);
    cJSON_Delete(defaults.flows);
    cJSON_Delete(vars);
}

/* The name says nothing, so that the content decides what kind of file it is. */
FUZZ(batch_rows)
{
    read_rows(in, fuzz_file(in, "rows"));
}

/* One XML text stands for every part, since each reader passes over the others' tags. */
FUZZ(batch_workbook)
{
    static const char *const parts[] = {"_rels/.rels", "_rels/a.xml.rels", "a.xml"};
    const char *path = fuzz_file(in, "rows.xlsx");
    zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    REQUIRE(archive);
    for (size_t i = 0; i < TW_COUNT(parts); i++)
        REQUIRE(zip_file_add(archive, parts[i], zip_source_buffer(archive, in->bytes, in->size, 0),
                             0) >= 0);
    REQUIRE(zip_close(archive) == 0);
    read_rows(in, path);
}

FUZZ(number_format)
{
    static const double numbers[] = {0, -0.004, 0.5, 7, 46023.999999, -1234567.891, 1e300, 1e-300};
    tw_buf shown = {0};
    for (size_t i = 0; i < TW_COUNT(numbers); i++)
        tw_number_show(&shown, numbers[i], in->text, i % 2);
    tw_text_show(&shown, "text", in->text);
    tw_buf_clear(&shown);
}

FUZZ(batch_results)
{
    cJSON *columns = NULL, *lines = NULL;
    fuzz_ok(in, tw_sheet_read(in->op, fuzz_file(in, "results.csv"), NULL, &columns, &lines));
    cJSON_Delete(columns);
    cJSON_Delete(lines);
}
