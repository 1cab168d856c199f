/* The lines that came and went between two observations. */
#include <stdlib.h>
#include <string.h>

#include "agent/driver/internal.h"
#include "base/text/str.h"

enum { MAX_CELLS = 4 << 20 }; /* of the comparison's table */

typedef struct {
    char *text;
    char **lines;
    size_t count;
} page_lines;

/* Where a line names an element, "[7]<", or NULL. A page's own text cannot have that. */
static const char *element_in(const char *line)
{
    const char *end = strstr(line, "]<"), *start = end;
    while (start && start > line && tw_is_digit(start[-1]))
        start--;
    return start && start > line && start[-1] == '[' ? start - 1 : NULL;
}

/* The star of a new element is dropped, since it goes away by itself. */
static bool split(const char *text, page_lines *out)
{
    size_t most = 1;
    for (const char *at = text; *at; at++)
        most += *at == '\n';
    char *rest = out->text = strdup(text);
    if (!rest || !(out->lines = calloc(most, sizeof *out->lines)))
        return false;
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *element = (char *)element_in(line);
        if (element && element > line && element[-1] == '*')
            memmove(element - 1, element, strlen(element) + 1);
        out->lines[out->count++] = line;
    }
    return true;
}

/* Walks a longest common subsequence, and lists what is not on it. */
static tw_status compare(tw_op *op, char **old, size_t rows, char **now, size_t columns,
                         cJSON *changes)
{
    size_t width = columns + 1;
    uint16_t *common = calloc((rows + 1) * width, sizeof *common);
    if (!common)
        return tw_op_nomem(op);
    for (size_t i = rows; i-- > 0;) {
        for (size_t j = columns; j-- > 0;) {
            uint16_t *cell = &common[i * width + j];
            *cell = !strcmp(old[i], now[j]) ? cell[width + 1] + 1
                    : cell[width] > cell[1] ? cell[width]
                                            : cell[1];
        }
    }
    tw_status rc = TW_OK;
    for (size_t i = 0, j = 0; !rc && (i < rows || j < columns);) {
        const uint16_t *cell = &common[i * width + j];
        if (i < rows && j < columns && !strcmp(old[i], now[j]))
            i++, j++;
        else if (j == columns || (i < rows && cell[width] >= cell[1]))
            rc = tw_json_push(op, tw_json_get(changes, "removed"), tw_json("%s", old[i++]));
        else
            rc = tw_json_push(op, tw_json_get(changes, "added"), tw_json("%s", now[j++]));
    }
    free(common);
    return rc;
}

/* A list of lines cannot say where one has moved to. */
static bool page_says_it_better(const cJSON *changes, const char *page)
{
    size_t size = 0;
    const cJSON *line;
    cJSON_ArrayForEach(line, tw_json_get(changes, "added")) {
        if (tw_json_contains(tw_json_get(changes, "removed"), line->valuestring))
            return true;
        size += strlen(line->valuestring) + 2;
    }
    return size >= strlen(page);
}

static bool shows_element(const cJSON *lines, const char *element)
{
    const cJSON *line;
    cJSON_ArrayForEach(line, lines) {
        const char *other = element_in(line->valuestring);
        if (other && !strncmp(other, element, strcspn(element, "<")))
            return true;
    }
    return false;
}

/* An element that has only changed has not gone. */
static void drop_old_forms(cJSON *changes)
{
    cJSON *removed = tw_json_get(changes, "removed");
    for (cJSON *line = removed->child, *next; line; line = next) {
        const char *element = element_in(line->valuestring);
        next = line->next;
        if (element && shows_element(tw_json_get(changes, "added"), element))
            cJSON_Delete(cJSON_DetachItemViaPointer(removed, line));
    }
}

tw_status tw_page_changes(tw_op *op, const char *before, const char *after, cJSON **out)
{
    page_lines old = {0}, now = {0};
    cJSON *changes = tw_json("{removed:[], added:[]}");
    tw_status rc = changes && split(before, &old) && split(after, &now) ? TW_OK : tw_op_nomem(op);
    *out = NULL;
    if (!rc && old.count * now.count <= MAX_CELLS &&
        !(rc = compare(op, old.lines, old.count, now.lines, now.count, changes)) &&
        !page_says_it_better(changes, after)) {
        drop_old_forms(changes);
        *out = changes;
    } else {
        cJSON_Delete(changes);
    }
    free(old.text);
    free(old.lines);
    free(now.text);
    free(now.lines);
    return rc;
}
