#pragma once

#include "base/json.h"

/* Appends a JSON Web Token, signed with RS256. key_id may be NULL. A key that is not an
 * unencrypted RSA key in PEM is TW_EUSAGE. */
tw_status tw_jwt_write(tw_op *op, const cJSON *claims, const char *private_key, const char *key_id,
                       tw_buf *out);
