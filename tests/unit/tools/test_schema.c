#include "tests/support/testing.h"
#include "tools/schema/schema.h"

/* As Pydantic writes a recursive model with an enum, an optional field and a tagged union. */
static const char order[] =
    "{'$defs': {'Stock': {'enum': ['in', 'out'], 'type': 'string'},"
    " 'Card': {'type': 'object', 'properties': {'kind': {'const': 'card'},"
    "   'last4': {'type': 'string', 'pattern': '^\\\\d{4}$'}}, 'required': ['kind', 'last4']},"
    " 'Cash': {'type': 'object', 'properties': {'kind': {'const': 'cash'},"
    "   'change': {'type': 'number'}}, 'required': ['kind']},"
    " 'Item': {'type': 'object', 'properties': {'price': {'type': 'number', 'exclusiveMinimum': 0},"
    "   'stock': {'$ref': '#/$defs/Stock'},"
    "   'note': {'anyOf': [{'type': 'string'}, {'type': 'null'}], 'default': null},"
    "   'parts': {'type': 'array', 'items': {'$ref': '#/$defs/Item'}}}, 'required': ['price']}},"
    " 'type': 'object', 'required': ['item'], 'additionalProperties': false,"
    " 'properties': {'item': {'$ref': '#/$defs/Item'},"
    "   'paid': {'oneOf': [{'$ref': '#/$defs/Card'}, {'$ref': '#/$defs/Cash'}]},"
    "   'count': {'type': 'integer', 'default': 1}}}";

/* Parses JSON that is written with single quotes. */
static cJSON *quoted(const char *text)
{
    char *copy = strdup(text);
    assert_non_null(copy);
    for (char *c = copy; (c = strchr(c, '\''));)
        *c = '"';
    cJSON *value = test_json(copy);
    free(copy);
    return value;
}

/* With a NULL complaint, the value must be mended to `mended`. */
static void check_mending(const char *schema_text, const char *given, const char *mended,
                          const char *complaint)
{
    tw_op *op = test_op();
    cJSON *schema = quoted(schema_text), *value = quoted(given), *out;
    assert_ok(op, tw_schema_check(op, schema));
    assert_status(op, tw_schema_mend(op, schema, "data", value, &out),
                  complaint ? TW_EFAILED : TW_OK);
    if (complaint) {
        assert_contains(op->message, complaint);
    } else {
        cJSON *expected = quoted(mended);
        char *text = tw_json_print(expected);
        assert_json(out, text);
        free(text);
        cJSON_Delete(expected);
    }
    cJSON_Delete(schema);
    cJSON_Delete(value);
    cJSON_Delete(out);
}

static void a_mismatch_names_its_path_and_quotes_the_value(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'item': {'price': 1, 'parts': [{'price': 2, 'stock': 'plenty'}]}}",
         "data.item.parts[0].stock: \"plenty\" is not one of [\"in\",\"out\"]"},
        {"{'item': {}}", "data.item.price is missing"},
        {"{'item': {'price': null}}", "data.item.price: null is not of type \"number\""},
        {"{'item': {'price': 0}}", "data.item.price: 0 must be above 0"},
        {"{'item': {'price': 1}, 'count': 1.5}", "data.count: 1.5 is not of type \"integer\""},
        {"{'item': {'price': 1}, 'colour': 'red'}", "data.colour is not expected"},
        {"{'item': {'price': 1}, 'paid': {'kind': 'cash', 'change': 'lots'}}",
         "data.paid.change: \"lots\""},
        {"{'item': {'price': 1}, 'paid': {'kind': 'card', 'last4': '12'}}",
         "data.paid.last4: \"12\" does not match"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++)
        check_mending(order, cases[i][0], NULL, cases[i][1]);
}

static void forced_nulls_are_dropped_and_welcome_ones_stay(void **state)
{
    (void)state;
    check_mending(order,
                  "{'item': {'price': 1, 'stock': null, 'note': null, 'parts': null},"
                  " 'paid': {'kind': 'cash', 'change': null}, 'count': null}",
                  "{'item': {'price': 1, 'note': null}, 'paid': {'kind': 'cash'}, 'count': 1}",
                  NULL);
}

static void quoted_values_get_their_types(void **state)
{
    (void)state;
    check_mending(order, "{'item': {'price': '2.5', 'stock': 'IN', 'parts': '[]'}, 'count': '3'}",
                  "{'item': {'price': 2.5, 'stock': 'in', 'parts': []}, 'count': 3}", NULL);
    check_mending("{'type': ['boolean', 'null']}", "'False'", "false", NULL);
    check_mending("{'type': 'integer'}", "'[12]'", "12", NULL);
    check_mending("{'type': 'integer'}", "'[12, 13]'", NULL, "is not of type");
    check_mending("{'type': 'string'}", "4821", "'4821'", NULL);
    check_mending("{'anyOf': [{'type': 'number'}, {'type': 'string'}]}", "'007'", "'007'", NULL);
}

static void each_keyword_admits_and_refuses(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"{'maxLength': 2}", "'東京'", "'東京都'"},
        {"{'pattern': '^[\\\\u0041-\\\\u005A]+$'}", "'AZ'", "'az'"},
        {"{'format': 'date'}", "'2024-02-29'", "'2100-02-29'"},
        {"{'format': 'date'}", "'2031-04-30'", "'30 April 2031'"},
        {"{'format': 'date-time'}", "'2031-04-30T17:05:00.5+02:00'", "'2031-04-31T17:05:00Z'"},
        {"{'format': 'date-time'}", "'2031-04-30T17:05'", "'2031-04-30'"},
        {"{'format': 'time'}", "'17:05:00'", "'5:05 pm'"},
        {"{'format': 'duration'}", "'P2DT1H0.5S'", "'PT'"},
        {"{'format': 'email'}", "'kim+tea@bücher.example'", "'kim at shop.example'"},
        {"{'format': 'hostname'}", "'shop.example'", "'shop..example'"},
        {"{'format': 'uri'}", "'https://shop.example/a?b=1'", "'/cart'"},
        {"{'format': 'uuid'}", "'123E4567-e89b-12d3-a456-426614174000'", "'123e4567'"},
        {"{'format': 'uuid4'}", "'123e4567-e89b-42d3-a456-426614174000'",
         "'123e4567-e89b-12d3-a456-426614174000'"},
        {"{'format': 'ipv4'}", "'127.0.0.1'", "'127.0.0.256'"},
        {"{'format': 'ipv6'}", "'::1'", "':::1'"},
        {"{'format': 'sku', 'maxLength': 2}", "'A1'", "'A12'"},
        {"{'multipleOf': 0.01}", "19.99", "19.999"},
        {"{'minimum': 1, 'exclusiveMinimum': true}", "2", "1"},
        {"{'minItems': 1, 'uniqueItems': true}", "[1, 2]", "[1, 1]"},
        {"{'prefixItems': [{'type': 'array'}], 'items': false}", "[[]]", "[[], 1]"},
        {"{'additionalProperties': {'type': 'number'}}", "{'a': 1}", "{'a': []}"},
        {"{'propertyNames': {'maxLength': 1}}", "{'a': 1}", "{'ab': 1}"},
        {"{'allOf': [{'required': ['a']}, {'required': ['b']}]}", "{'a': 1, 'b': 2}", "{'a': 1}"},
        {"{'oneOf': [{'minimum': 2}, {'maximum': 4}]}", "5", "3"},
        {"{'not': {'const': 1}}", "2", "1"},
        {"{'type': 'array', 'items': {'$ref': '#'}}", "[[[]]]", "[[1]]"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        check_mending(cases[i][0], cases[i][1], cases[i][1], NULL);
        check_mending(cases[i][0], cases[i][2], NULL, "data");
    }
}

static void a_schema_that_cannot_be_used_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'properties': {'a': {'$ref': '#/$defs/Gone'}}}", "#/$defs/Gone"},
        {"{'$ref': 'https://example.test/schema.json'}", "leads to nothing"},
        {"{'anyOf': [{'$ref': '#'}]}", "circle"},
        {"{'items': {'type': 'float'}}", "float"},
        {"{'properties': {'price': 'number'}}", "price"},
        {"{'pattern': '('}", "("},
        {"[]", "object"},
    };
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        tw_op *op = test_op();
        cJSON *schema = quoted(cases[i][0]);
        assert_status(op, tw_schema_check(op, schema), TW_EUSAGE);
        assert_contains(op->message, cases[i][1]);
        cJSON_Delete(schema);
    }
}

static void a_hoisted_schema_means_the_same_inside_another(void **state)
{
    (void)state;
    tw_op *op = test_op();
    cJSON *inner = quoted("{'type': 'object', 'definitions': {'N': {'type': 'number'}},"
                          " 'properties': {'n': {'$ref': '#/definitions/N'},"
                          " 'default': {'$ref': '#'}}}");
    cJSON *defs = tw_json("{}"), *part;
    assert_ok(op, tw_schema_hoist(op, inner, "x_", defs, &part));
    cJSON *outer = tw_json("{type:'array', items:%o, %s:%o}", part, "$defs", defs);
    cJSON *good = quoted("[{'default': {'n': 1}}]"), *bad = quoted("[{'default': {'n': []}}]");

    assert_ok(op, tw_schema_check(op, outer));
    assert_ok(op, tw_schema_validate(op, outer, "", good));
    assert_status(op, tw_schema_validate(op, outer, "", bad), TW_EFAILED);
    assert_contains(op->message, "[0].default.n");
    cJSON_Delete(inner);
    cJSON_Delete(outer);
    cJSON_Delete(good);
    cJSON_Delete(bad);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mismatch_names_its_path_and_quotes_the_value),
        cmocka_unit_test(forced_nulls_are_dropped_and_welcome_ones_stay),
        cmocka_unit_test(quoted_values_get_their_types),
        cmocka_unit_test(each_keyword_admits_and_refuses),
        cmocka_unit_test(a_schema_that_cannot_be_used_is_refused),
        cmocka_unit_test(a_hoisted_schema_means_the_same_inside_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
