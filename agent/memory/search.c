/* Search by words and by meaning, merged by reciprocal rank. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "agent/memory/database.h"
#include "agent/memory/words.h"
#include "base/text/str.h"
#include "base/text/utf8.h"

enum {
    CANDIDATES = 50,           /* from each kind of search */
    RANK_DAMPING = 60,         /* the usual constant of reciprocal rank fusion */
    EMBEDDED_PER_SEARCH = 200, /* a larger backlog is spread over several searches */
    MAX_EMBEDDED_BYTES = 1000  /* small models refuse text past 512 tokens */
};

/* The best ones seen, best first. */
typedef struct {
    struct {
        int64_t id;
        double score;
    } items[CANDIDATES];
    size_t count;
} ranking;

static void offer(ranking *ranks, int64_t id, double score)
{
    size_t at = ranks->count < CANDIDATES ? ranks->count++ : CANDIDATES;
    for (; at && ranks->items[at - 1].score < score; at--)
        if (at < CANDIDATES)
            ranks->items[at] = ranks->items[at - 1];
    if (at < CANDIDATES) {
        ranks->items[at].id = id;
        ranks->items[at].score = score;
    }
}

static tw_status rank_by_words(tw_op *op, tw_memory *memory, const char *text, bool loose,
                               ranking *ranks)
{
    tw_buf query = {0};
    cJSON *rows = NULL;
    const cJSON *row;
    tw_words_for_query(&query, text, loose);
    tw_status rc = tw_buf_check(op, &query);
    if (!rc && query.size)
        rc = tw_memory_query(op, memory,
                             "SELECT rowid AS id FROM words WHERE words MATCH ?"
                             " ORDER BY rank, rowid DESC LIMIT ?",
                             tw_json("[%s, %d]", query.data, CANDIDATES), &rows);
    cJSON_ArrayForEach(row, rows)
        offer(ranks, tw_json_int64(row, "id", 0), 0);
    cJSON_Delete(rows);
    tw_buf_clear(&query);
    return rc;
}

/* The vector has length 1, so that a dot product is the cosine. */
static tw_status embed(tw_op *op, tw_llm *embedder, const char *text, float **vector, size_t *size)
{
    char *start = strndup(text, tw_utf8_fit(text, MAX_EMBEDDED_BYTES));
    tw_status rc = start ? tw_llm_embed(op, embedder, start, vector, size) : tw_op_nomem(op);
    free(start);
    if (rc)
        return rc;
    double square = 0;
    for (size_t i = 0; i < *size; i++)
        square += (double)(*vector)[i] * (*vector)[i];
    for (size_t i = 0; square > 0 && i < *size; i++)
        (*vector)[i] = (float)((*vector)[i] / sqrt(square));
    return TW_OK;
}

static tw_status embed_entry(tw_op *op, tw_memory *memory, tw_llm *embedder, const char *model,
                             const cJSON *entry)
{
    float *vector = NULL;
    size_t size = 0;
    sqlite3_stmt *statement = NULL;
    tw_status rc = embed(op, embedder, tw_json_string(entry, "text", ""), &vector, &size);
    if (!rc)
        rc = tw_memory_prepare(
            op, memory,
            "INSERT OR REPLACE INTO vectors SELECT id, ?2, ?3 FROM entries WHERE id = ?1",
            tw_json("[%j, %s]", tw_json_get(entry, "id"), model), &statement);
    if (!rc)
        rc = tw_memory_check(
            op, memory,
            sqlite3_bind_blob64(statement, 3, vector, size * sizeof *vector, SQLITE_STATIC));
    if (!rc)
        rc = tw_memory_check(op, memory, sqlite3_step(statement));
    sqlite3_finalize(statement);
    free(vector);
    return rc;
}

static tw_status embed_backlog(tw_op *op, tw_memory *memory, tw_llm *embedder, const char *model,
                               size_t bytes)
{
    cJSON *rows = NULL;
    const cJSON *row;
    tw_status rc =
        tw_memory_query(op, memory,
                        "SELECT id, text FROM entries WHERE id NOT IN (SELECT id FROM vectors"
                        " WHERE model = ? AND length(vector) = ?) ORDER BY id DESC LIMIT ?",
                        tw_json("[%s, %z, %d]", model, bytes, EMBEDDED_PER_SEARCH), &rows);
    cJSON_ArrayForEach(row, rows) {
        if (!rc)
            rc = embed_entry(op, memory, embedder, model, row);
    }
    cJSON_Delete(rows);
    return rc;
}

static double dot(const float *vector, const unsigned char *stored, size_t size)
{
    double sum = 0;
    for (size_t i = 0; stored && i < size; i++) {
        float value; /* a blob need not be aligned */
        memcpy(&value, stored + i * sizeof value, sizeof value);
        sum += (double)vector[i] * value;
    }
    return sum;
}

static tw_status rank_by_meaning(tw_op *op, tw_memory *memory, const char *query, tw_llm *embedder,
                                 const char *model, ranking *ranks)
{
    float *vector = NULL;
    size_t size = 0;
    sqlite3_stmt *statement = NULL;
    int result;
    tw_status rc;
    if ((rc = embed(op, embedder, query, &vector, &size)) ||
        (rc = embed_backlog(op, memory, embedder, model, size * sizeof *vector)) ||
        (rc = tw_memory_prepare(
             op, memory, "SELECT id, vector FROM vectors WHERE model = ? AND length(vector) = ?",
             tw_json("[%s, %z]", model, size * sizeof *vector), &statement)))
        goto done;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        double cosine = dot(vector, sqlite3_column_blob(statement, 1), size);
        if (cosine > 0)
            offer(ranks, sqlite3_column_int64(statement, 0), cosine);
    }
    rc = tw_memory_check(op, memory, result);
done:
    sqlite3_finalize(statement);
    free(vector);
    return rc;
}

static double credit(const ranking *ranks, int64_t id)
{
    for (size_t i = 0; i < ranks->count; i++)
        if (ranks->items[i].id == id)
            return 1.0 / (double)(RANK_DAMPING + i + 1);
    return 0;
}

static void merge(const ranking *words, const ranking *meaning, ranking *out)
{
    for (size_t i = 0; i < words->count; i++) {
        int64_t id = words->items[i].id;
        offer(out, id, credit(words, id) + credit(meaning, id));
    }
    for (size_t i = 0; i < meaning->count; i++) {
        int64_t id = meaning->items[i].id;
        if (credit(words, id) == 0)
            offer(out, id, credit(meaning, id));
    }
}

static tw_status fetch(tw_op *op, tw_memory *memory, int64_t id, cJSON *entries)
{
    cJSON *rows = NULL;
    tw_status rc =
        tw_memory_query(op, memory, "SELECT " TW_MEMORY_COLUMNS " FROM entries WHERE id = ?",
                        tw_json("[%l]", id), &rows);
    if (!rc && rows->child)
        rc = tw_json_push(op, entries, cJSON_DetachItemFromArray(rows, 0));
    cJSON_Delete(rows);
    return rc;
}

tw_status tw_memory_search(tw_op *op, tw_memory *memory, const char *query, tw_llm *embedder,
                           const char *model, int limit, cJSON **out)
{
    ranking words = {0}, meaning = {0}, merged = {0};
    *out = cJSON_CreateArray();
    tw_status rc = *out ? rank_by_words(op, memory, query, false, &words) : tw_op_nomem(op);
    if (!rc && !words.count)
        rc = rank_by_words(op, memory, query, true, &words);
    if (!rc && embedder && !tw_str_blank(query))
        rc = rank_by_meaning(op, memory, query, embedder, model, &meaning);
    merge(&words, &meaning, &merged);
    for (size_t i = 0; !rc && i < merged.count && i < (size_t)limit; i++)
        rc = fetch(op, memory, merged.items[i].id, *out);
    if (rc) {
        cJSON_Delete(*out);
        *out = NULL;
    }
    return rc;
}
