/* One-time codes: RFC 6238. */
#pragma once

#include "base/text/buf.h"

/* Appends the code for that time. seed is base32, in any letter case and with any spaces, or an
 * otpauth:// address. A bad one is TW_EUSAGE, and the message does not quote it. */
tw_status tw_totp_code(tw_op *op, const char *seed, int64_t unix_seconds, tw_buf *out);

/* Appends the base32 part of seed. */
void tw_totp_key_text(const char *seed, tw_buf *out);
