/* A value as a spreadsheet's number format shows it, with English names and separators. Padding
 * that only aligns a column is left out. */
#pragma once

#include "base/text/buf.h"

/* A date is a number of days. */
void tw_number_show(tw_buf *out, double number, const char *format, bool counts_from_1904);
void tw_text_show(tw_buf *out, const char *text, const char *format);

/* The number for a date or a time in ISO 8601. False if text is neither. */
bool tw_date_number(const char *text, bool counts_from_1904, double *out);
