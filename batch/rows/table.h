/* From lines of cells, whatever file they came from, to records under a header. */
#pragma once

#include "base/json.h"

enum { TW_MAX_COLUMNS = 1000, TW_LINES_SEARCHED = 100 };

/* The form in which column names are compared: "First Name" is first_name. */
typedef struct {
    char text[128];
} tw_column;

tw_column tw_column_of(const char *name, size_t size);
/* The same, but that only ASCII letters change case. Rows' stored keys depend on it. */
tw_column tw_column_for_key(const char *name);

typedef struct {
    int line;
    /* A line has [text] and a record {column: text}. A cell whose value is not known is raw text
     * that says why. */
    cJSON *cells;
    int width;          /* how many cells the line itself has; a record's others are empty */
    bool may_be_footer; /* it follows a blank line, or its file does not tell where lines end */
} tw_record;

/* It may take record->cells over, and set it to NULL. */
typedef tw_status (*tw_record_visitor)(tw_op *op, void *user, tw_record *record);

/* Adds a cell to a line, without the white space around it, which it cuts off in place. */
tw_status tw_line_add(tw_op *op, tw_record *line, char *text);
bool tw_line_is_blank(const tw_record *line);

/* The header is the line with the most of the expected names, or else the fullest. */
typedef struct {
    const cJSON *expected;
    int line, known, filled, width;
} tw_header_guess;

/* A visitor, for a tw_header_guess, of the first TW_LINES_SEARCHED lines. */
tw_status tw_header_weigh(tw_op *op, void *guess, tw_record *line);
bool tw_header_is_better(const tw_header_guess *a, const tw_header_guess *b);

typedef struct {
    const cJSON *expected; /* names that the header is likely to have */
    tw_record_visitor visit;
    void *user;

    int header_line;
    cJSON *header; /* its cells, once they are read. The caller deletes it */
} tw_table;

/* A visitor, for a tw_table, of every line that is not blank. */
tw_status tw_table_take(tw_op *op, void *table, tw_record *line);
