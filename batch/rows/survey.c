#include "batch/rows/survey.h"

#include <stdio.h>

#include "base/text/str.h"

static bool sums_up(const cJSON *input)
{
    static const char *const words[] = {"total", "totals", "grand_total", "sum"};
    const cJSON *cell;
    bool has_word = false, has_blank = false;
    cJSON_ArrayForEach(cell, input) {
        has_blank |= !*cell->valuestring;
        for (size_t i = 0; cell == input->child && i < TW_COUNT(words); i++)
            has_word |= tw_str_equal(tw_column_of(cell->valuestring, SIZE_MAX).text, words[i]);
    }
    return has_word && has_blank;
}

typedef struct {
    int filled;         /* of all the cells */
    int values, blanks; /* of those that fill a variable */
} counts;

static tw_status count_cells(tw_op *op, const tw_record *record, const tw_job_use *use, counts *c)
{
    int place = 0;
    for (const cJSON *cell = record->cells->child; cell; cell = cell->next, place++) {
        bool is_blank = tw_str_blank(cell->valuestring);
        c->filled += !is_blank;
        if (use->cells[place] == TW_CELL_UNUSED)
            continue;
        if (place >= record->width)
            return tw_op_fail(
                op, TW_EUSAGE,
                "the line ends before the column \"%s\"; remove it if it is a footer, "
                "or add the separators of its empty cells",
                cell->string);
        if (cJSON_IsRaw(cell))
            return tw_op_fail(op, TW_EUSAGE, "\"%s\" %s", cell->string, cell->valuestring);
        c->values += use->cells[place] == TW_CELL_VALUE;
        c->blanks += use->cells[place] == TW_CELL_VALUE && is_blank;
    }
    return TW_OK;
}

/* A spreadsheet fills a footer's line with empty cells, so only its place gives it away. */
static void look_for_footer(tw_survey *survey, const tw_record *record, const counts *c)
{
    bool is_single = c->filled == 1 && c->blanks;
    survey->has_single_rows |= survey->ends_with_single && !is_single;
    survey->has_single_rows |= is_single && survey->rows == 1;
    survey->ends_with_single = is_single;
    if (is_single && record->may_be_footer && !survey->footer_line)
        survey->footer_line = record->line;
    survey->totals_line = survey->rows > 1 && sums_up(record->cells) ? record->line : 0;
}

static void count_override(tw_override *override, const cJSON *cell)
{
    if (cell && !override->rows++)
        snprintf(override->column, sizeof override->column, "%s", cell->string);
}

tw_status tw_survey_row(tw_op *op, tw_survey *survey, const tw_record *record, const cJSON *job,
                        const tw_job_use *use)
{
    const char *flow = tw_json_string(job, "flow", NULL);
    counts c = {0};
    tw_status rc = count_cells(op, record, use, &c);
    if (rc)
        return rc;
    if (c.blanks && c.blanks == c.values && !(flow && (use->work || use->url)))
        return tw_op_fail(op, TW_EUSAGE,
                          "every cell that the %s uses is empty; fill or remove the row",
                          flow ? "flow" : "task");
    survey->rows++;
    survey->uses_column |= use->fit.uses_column;
    if (c.blanks && !survey->with_blanks++)
        survey->first_blank_line = record->line;
    look_for_footer(survey, record, &c);
    count_override(&survey->work, use->work);
    count_override(&survey->url, flow && !use->work ? use->url : NULL);
    if (!use->fit.defaults.size || tw_json_get(survey->defaults, flow))
        return TW_OK;
    if (!survey->defaults && !(survey->defaults = tw_json("{}")))
        return tw_op_nomem(op);
    return tw_json_set(op, survey->defaults, flow,
                       tw_json("{text:%s, columns:%j}", use->fit.defaults.data, record->cells));
}

static tw_status refuse_last_rows(tw_op *op, const tw_survey *survey, const char *path)
{
    int footer_line = survey->has_single_rows ? 0 : survey->footer_line;
    if (!survey->totals_line && !footer_line)
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE,
                      "%s:%d: this looks like %s; remove it, or move it up if it is work", path,
                      survey->totals_line ? survey->totals_line : footer_line,
                      survey->totals_line ? "a row of totals" : "a footer");
}

static void announce(const tw_override *override, const char *path, const char *effect,
                     const char *flag, int rows, tw_buf *warnings)
{
    if (override->rows)
        tw_buf_printf(
            warnings,
            "%s: the column \"%s\" %s %s in %d of %d rows. Rename it if it holds something else.\n",
            path, override->column, effect, flag, override->rows, rows);
}

tw_status tw_survey_finish(tw_op *op, const tw_survey *survey, const char *path,
                           const tw_row_defaults *defaults, tw_buf *warnings)
{
    const cJSON *flow;
    if (defaults->flow || defaults->task)
        announce(&survey->work, path, "is run in place of", defaults->flow ? "--flow" : "--task",
                 survey->rows, warnings);
    announce(&survey->url, path, "overrides the address of", "--flow", survey->rows, warnings);
    tw_status rc = refuse_last_rows(op, survey, path);
    cJSON_ArrayForEach(flow, survey->defaults) {
        tw_flow_fit fit = {survey->uses_column};
        tw_buf_puts(&fit.defaults, tw_json_string(flow, "text", ""));
        if (!rc)
            rc = tw_flow_judge_fit(op, flow->string, tw_json_get(flow, "columns"), &fit, warnings);
        tw_buf_clear(&fit.defaults);
    }
    if (!rc && survey->with_blanks)
        tw_buf_printf(warnings, "%s:%d: the job uses a cell that is empty (in %d of the rows).\n",
                      path, survey->first_blank_line, survey->with_blanks);
    /* As when a list of addresses has no header, or --task lacks its $. */
    if (!rc && !survey->uses_column)
        tw_buf_printf(
            warnings,
            "%s: no cell is used, so all rows do the same. Put a column's name in the %s, "
            "as in $product, or name a column \"url\".\n",
            path, defaults->flow ? "flow" : "task");
    return rc;
}

void tw_survey_clear(tw_survey *survey)
{
    cJSON_Delete(survey->defaults);
}
