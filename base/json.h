/* cJSON without its traps. Use these to parse, build and read; use cJSON to walk and free. */
#pragma once

#include <cJSON.h>

#include "base/text/buf.h"

enum { TW_JSON_MAX_DEPTH = 200 };

/* Parses one whole value. Lone surrogates, \u0000 and invalid UTF-8 become U+FFFD. Bad syntax is
 * TW_EUSAGE, with its line and column; nesting past TW_JSON_MAX_DEPTH is TW_ELIMIT. */
tw_status tw_json_parse(tw_op *op, const char *text, size_t size, cJSON **out);
tw_status tw_json_parse_text(tw_op *op, const char *text, cJSON **out);

/* Builds a value, all or nothing; NULL when memory runs out. Keys are bare or %s, literal strings
 * are in single quotes, and values come from the arguments:
 *
 *   tw_json("{type:'keyDown', text:%s, point:{x:%f, y:%f}, flags:[true, 1]}", text, x, y)
 *
 *   %s const char *   %d int   %l int64_t   %z size_t   %f double   %b bool
 *   %j const cJSON *, copied   %o cJSON *, taken over even on failure; NULL counts as a failure
 *
 * A NULL for %s or %j leaves the member out of an object, and is null elsewhere. */
cJSON *tw_json(const char *format, ...);
cJSON *tw_json_v(const char *format, va_list args);

/* Sets or replaces a member, or appends an item. They take value over, even on failure, and a NULL
 * is TW_ENOMEM, so that they nest: tw_json_set(op, body, "model", tw_json("%s", name)). */
tw_status tw_json_set(tw_op *op, cJSON *object, const char *key, cJSON *value);
tw_status tw_json_push(tw_op *op, cJSON *array, cJSON *value);
/* Moves every member of `members` into object, and frees it. */
tw_status tw_json_merge(tw_op *op, cJSON *object, cJSON *members);

/* Keys are case-sensitive. A NULL object, a missing key and a value of another type all give the
 * fallback, or NULL. */
cJSON *tw_json_get(const cJSON *object, const char *key);
/* Follows keys and array positions: tw_json_at(reply, "choices.0.message"). */
cJSON *tw_json_at(const cJSON *value, const char *path);
const char *tw_json_string(const cJSON *object, const char *key, const char *fallback);
double tw_json_number(const cJSON *object, const char *key, double fallback);
int tw_json_int(const cJSON *object, const char *key, int fallback);
int64_t tw_json_int64(const cJSON *object, const char *key, int64_t fallback);
bool tw_json_bool(const cJSON *object, const char *key, bool fallback);
/* Whether the member is this string. */
bool tw_json_is(const cJSON *object, const char *key, const char *text);
/* Whether the array holds this string. */
bool tw_json_contains(const cJSON *array, const char *text);

/* Appends compact JSON, always in valid UTF-8. A NULL value is written as null. */
void tw_json_write(tw_buf *out, const cJSON *value);
/* The same, indented by two spaces. */
void tw_json_write_pretty(tw_buf *out, const cJSON *value);
/* Appends text as a quoted JSON string. */
void tw_json_write_string(tw_buf *out, const char *text);
/* Compact JSON as a new string, or NULL when memory runs out. */
char *tw_json_print(const cJSON *value);

/* Changes text: appends the new form to out and returns true, or returns false to keep it. */
typedef bool (*tw_text_filter)(void *user, const char *text, tw_buf *out);

/* Passes every string in value, keys too, through filter. */
tw_status tw_json_filter(tw_op *op, cJSON *value, tw_text_filter filter, void *user);
