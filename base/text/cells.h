/* Keeps a spreadsheet from taking text for a formula. */
#pragma once

#include "base/text/buf.h"

/* Appends one cell's text, after an apostrophe if it needs one. */
void tw_cell_defuse(tw_buf *out, const char *text);

/* The same for each cell of CSV or TSV text, which is otherwise copied as it is. Returns how many
 * cells got an apostrophe. */
int tw_cells_defuse(tw_buf *out, const char *text);
