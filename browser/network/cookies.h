/* Cookies in the three shapes that we meet: Playwright's, CDP's and cookies.txt. */
#pragma once

#include "base/json.h"

/* A new storage state from a file's text: a storage state, an array of cookies, or a cookies.txt.
 * Anything else is TW_EUSAGE. */
tw_status tw_storage_state_parse(tw_op *op, const char *text, cJSON **out);

/* A new array for Storage.setCookies, less those that have expired. */
tw_status tw_cookies_to_cdp(tw_op *op, const cJSON *cookies, cJSON **out);

/* A new, sorted array for a storage state. NULL when memory runs out. */
cJSON *tw_cookies_from_cdp(const cJSON *cookies);

/* False for JSON, and for an empty file. */
bool tw_is_cookies_txt(const char *text);
void tw_cookies_txt_write(tw_buf *out, const cJSON *cookies);
