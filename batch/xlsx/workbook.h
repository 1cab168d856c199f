/* What a workbook's sheets have in common: their names, the shared texts and the number formats. */
#pragma once

#include "base/json.h"
#include "batch/xlsx/archive.h"

typedef struct {
    zip_t *archive;
    cJSON *sheets; /* [{name, part, hidden}] */
    bool counts_from_1904;
    bool is_uncalculated; /* a program wrote it, and left its formulas to whoever opens it */
    tw_buf texts, text_starts;
    cJSON *formats; /* {id: code}, for those that are not built in */
    tw_buf styles;  /* for each, its format's id and code */
} tw_workbook;

/* bytes must outlive it. Clear out whatever the status. */
tw_status tw_workbook_open(tw_op *op, const tw_buf *bytes, tw_workbook *out);
void tw_workbook_clear(tw_workbook *book);

/* NULL if there is none. */
const char *tw_workbook_text(const tw_workbook *book, int index);
/* *is_regional says that it is a date which each computer shows in its own way. */
const char *tw_workbook_format(const tw_workbook *book, int style, bool *is_regional);

/* A cell's text may come in several runs. Pass it each tag as it opens and closes. */
typedef struct {
    tw_buf *text;
    bool in_reading_aid; /* furigana, which is no part of the text */
} tw_rich_text;

void tw_rich_text_open(tw_rich_text *rich, const char *name);
void tw_rich_text_close(tw_rich_text *rich, const char *name, const char *text);
