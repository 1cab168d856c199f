#include "batch/rows/json_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

#define SPACE " \t\n"

static const double LARGEST_EXACT_NUMBER = 9007199254740991.0;

static tw_status add_field(tw_op *op, cJSON *cells, const cJSON *field)
{
    if (cJSON_IsNumber(field) && fabs(field->valuedouble) > LARGEST_EXACT_NUMBER)
        return tw_op_fail(op, TW_EUSAGE, "\"%s\" is too long to stay exact; put it in quotes",
                          field->string);
    if (cJSON_IsString(field) || cJSON_IsNull(field))
        return tw_json_set(op, cells, field->string,
                           tw_json("%s", cJSON_IsNull(field) ? "" : field->valuestring));
    char *text = tw_json_print(field);
    tw_status rc = tw_json_set(op, cells, field->string, text ? tw_json("%s", text) : NULL);
    free(text);
    return rc;
}

static tw_status read_row(tw_op *op, const char *text, size_t size, int line,
                          tw_record_visitor visit, void *user)
{
    cJSON *value = NULL;
    const cJSON *field;
    tw_record record = {line, tw_json("{}"), TW_MAX_COLUMNS};
    tw_status rc = record.cells ? tw_json_parse(op, text, size, &value) : tw_op_nomem(op);
    if (!rc && (!cJSON_IsObject(value) || cJSON_GetArraySize(value) > TW_MAX_COLUMNS))
        rc = tw_op_fail(op, TW_EUSAGE,
                        "a row is an object such as {\"task\": \"...\"}, of up to %d fields",
                        TW_MAX_COLUMNS);
    cJSON_ArrayForEach(field, value)
        if (!rc)
            rc = add_field(op, record.cells, field);
    if (!rc)
        rc = visit(op, user, &record);
    cJSON_Delete(record.cells);
    cJSON_Delete(value);
    return rc;
}

static tw_status read_lines(tw_op *op, const char *path, char *text, tw_record_visitor visit,
                            void *user)
{
    tw_status rc = TW_OK;
    int number = 0;
    for (char *line; !rc && (line = strsep(&text, "\n"));) {
        number++;
        if (!tw_str_blank(line))
            rc = read_row(op, line, strlen(line), number, visit, user);
    }
    return rc ? tw_op_wrap(op, rc, "%s:%d", path, number) : TW_OK;
}

/* The size of the value that starts the text, or of all of it if that has a mistake. */
static size_t size_of_value(const char *text, size_t size)
{
    const char *end = NULL;
    cJSON *value = cJSON_ParseWithLengthOpts(text, size, &end, false);
    size = value ? (size_t)(end - text) : size;
    cJSON_Delete(value);
    return size;
}

/* Item by item, since the whole as one tree would take many times the file's size. */
static tw_status read_array(tw_op *op, const char *path, const char *at, tw_record_visitor visit,
                            void *user)
{
    const char *end = at + strlen(at);
    tw_status rc = TW_OK;
    int number = 0;
    for (bool more = at[strspn(at, SPACE)] != ']'; more && !rc; at += more) {
        size_t size = size_of_value(at, (size_t)(end - at));
        rc = read_row(op, at, size, ++number, visit, user);
        at += size + strspn(at + size, SPACE);
        more = *at == ',';
    }
    at += strspn(at, SPACE);
    if (!rc && (*at != ']' || !tw_str_blank(at + 1)))
        rc = tw_op_fail(op, TW_EUSAGE, "a comma or the array's closing ] must follow it");
    return rc ? tw_op_wrap(op, rc, "%s: row %d", path, number) : TW_OK;
}

tw_status tw_json_rows_read(tw_op *op, const char *path, char *text, tw_record_visitor visit,
                            void *user)
{
    const char *first = text + strspn(text, SPACE);
    return *first == '[' ? read_array(op, path, first + 1, visit, user)
                         : read_lines(op, path, text, visit, user);
}
