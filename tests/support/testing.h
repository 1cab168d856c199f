/* cmocka, and what most unit tests need beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/config.h"

/* A fresh op with a generous deadline, which lasts until the next call. */
tw_op *test_op(void);

/* Fails with op's message unless the call returns this status. */
#define assert_status(op, call, expected) test_check_status(op, call, expected, __FILE__, __LINE__)
#define assert_ok(op, call) assert_status(op, call, TW_OK)
#define assert_contains(text, part) test_check_part(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) test_check_part(text, part, false, __FILE__, __LINE__)
/* Compares a value with JSON text, in any key order. */
#define assert_json(value, expected) test_check_json(value, expected, __FILE__, __LINE__)

void test_check_status(const tw_op *op, tw_status actual, tw_status expected, const char *file,
                       int line);
void test_check_part(const char *text, const char *part, bool wanted, const char *file, int line);
void test_check_json(const cJSON *value, const char *expected, const char *file, int line);

/* Parses JSON text that is known to be good. */
cJSON *test_json(const char *text);

/* A config from names and values that end with NULL. Its home is inside test_folder(). */
tw_config *test_config(const char *name, ...);

/* A folder that is removed when the program ends. */
const char *test_folder(void);
/* Writes a file inside test_folder(). The path lasts until the program ends. */
const char *test_file(const char *name, const char *text);
