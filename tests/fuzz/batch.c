#include "batch/results/sheet.h"
#include "tests/fuzz/fuzz.h"

/* The name says nothing, so that the content decides between CSV and JSON Lines. */
FUZZ(batch_rows)
{
    tw_rows rows = {0};
    cJSON *vars = tw_json("{}");
    const tw_row_defaults defaults = {.task = "Find $name", .vars = vars};
    if (fuzz_ok(in, tw_rows_read(in->op, fuzz_file(in, "rows"), &defaults, &rows)))
        for (size_t i = 0; i < rows.count; i++)
            REQUIRE(tw_rows_find(&rows, rows.items[i].key) == &rows.items[i]);
    tw_rows_clear(&rows);
    cJSON_Delete(vars);
}

FUZZ(batch_results)
{
    cJSON *columns = NULL, *lines = NULL;
    fuzz_ok(in, tw_sheet_read(in->op, fuzz_file(in, "results.csv"), NULL, &columns, &lines));
    cJSON_Delete(columns);
    cJSON_Delete(lines);
}
