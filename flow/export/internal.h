/* What the files of flow/export/ share. */
#pragma once

#include "base/json.h"

/* ---- playwright.c ---- */

/* Appends before, a flow's text as an expression, and after. */
void tw_export_text(tw_buf *out, const char *before, const char *text, const char *after);
void tw_export_locator(tw_buf *out, const cJSON *target);

/* ---- checks.c ---- */

/* Appends the assertions of a condition. TW_EFAILED for one that Playwright has none for. */
tw_status tw_export_condition(tw_op *op, tw_buf *out, const cJSON *condition, int64_t timeout_ms);
void tw_export_stub(tw_buf *out, const cJSON *step);
