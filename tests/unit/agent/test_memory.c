#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>

#include "agent/memory/block.h"
#include "base/system/file.h"
#include "base/system/process.h"
#include "tests/support/testing.h"

typedef struct {
    tw_op *op;
    tw_config *config;
    tw_memory *memory;
    char *path;
} fixture;

static int open_store(void **state)
{
    static fixture f;
    f = (fixture){.op = test_op(), .config = test_config(NULL)};
    assert_ok(f.op, tw_config_home_path(f.op, f.config, "memory.db", &f.path));
    assert_ok(f.op, tw_memory_open(f.op, f.config, true, &f.memory));
    *state = &f;
    return 0;
}

static int remove_store(void **state)
{
    fixture *f = *state;
    tw_memory_free(f->memory);
    tw_remove_tree(f->path);
    free(f->path);
    tw_config_free(f->config);
    return 0;
}

static int64_t add(fixture *f, const char *kind, const char *text)
{
    int64_t id = 0;
    assert_ok(f->op, tw_memory_add(f->op, f->memory, &(tw_memory_entry){kind, text}, &id));
    return id;
}

static int count(fixture *f)
{
    cJSON *entries = NULL;
    assert_ok(f->op, tw_memory_list(f->op, f->memory, NULL, 0, &entries));
    int size = cJSON_GetArraySize(entries);
    cJSON_Delete(entries);
    return size;
}

/* An id of 0 means that nothing may be found. */
static void assert_best(fixture *f, const char *query, int64_t id)
{
    cJSON *found = NULL;
    assert_ok(f->op, tw_memory_search(f->op, f->memory, query, NULL, NULL, 5, &found));
    if (tw_json_int64(found->child, "id", 0) != id)
        fail_msg("\"%s\" found \"%s\"", query, tw_json_string(found->child, "text", "nothing"));
    cJSON_Delete(found);
}

static void search_finds_words_in_any_script(void **state)
{
    fixture *f = *state;
    int64_t seat = add(f, "fact", "The user prefers aisle seats at the Café");
    int64_t chinese = add(f, "fact", "用户住在北京，用iPhone点外卖");
    int64_t japanese = add(f, "fact", "東京のホテルは朝食付きを選ぶ。猫を飼っている。部屋は４０２");
    int64_t korean = add(f, "fact", "사용자는 서울에 삽니다");
    int64_t russian = add(f, "fact", "Доставка в Казань");

    assert_best(f, "which seat is preferred?", seat);
    assert_best(f, "CAFE", seat);
    assert_best(f, "北京", chinese);
    assert_best(f, "他住在哪个城市？", chinese);
    assert_best(f, "iphone", chinese);
    assert_best(f, "東京", japanese);
    assert_best(f, "ホテル", japanese);
    assert_best(f, "猫", japanese);
    assert_best(f, "猫が好き", japanese);
    assert_best(f, "402", japanese);
    assert_best(f, "서울", korean);
    assert_best(f, "казань", russian);
    assert_best(f, "南京", 0);
    assert_best(f, "what is the weather", 0);
}

static void a_query_is_never_read_as_syntax(void **state)
{
    fixture *f = *state;
    int64_t id = add(f, "fact", "Invoice A-17 isn't paid");
    assert_best(f, "\"invoice", id);
    assert_best(f, "text: NOT (A-17* AND", id);
    assert_best(f, "isn't", id);
    assert_best(f, "'; --", 0);
    assert_best(f, "", 0);
    assert_best(f, "🙂 \xFF", 0);
}

static void a_repeated_fact_is_kept_once_and_history_levels_off(void **state)
{
    fixture *f = *state;
    assert_int_equal(add(f, "fact", "Same"), add(f, "fact", "Same"));
    for (int i = 0; i < 205; i++) {
        char text[32];
        snprintf(text, sizeof text, "run number%d", i);
        add(f, "history", text);
    }
    assert_int_equal(count(f), 201);
    assert_best(f, "number4", 0);
    assert_best(f, "number5", 7);
}

static void a_forgotten_entry_leaves_no_trace_in_the_private_file(void **state)
{
    fixture *f = *state;
    int64_t kept = add(f, "fact", "Likes tea"), id = add(f, "fact", "Lives on zanzibar quay");
    assert_ok(f->op, tw_memory_forget(f->op, f->memory, id));

    assert_best(f, "zanzibar", 0);
    assert_best(f, "tea", kept);
    assert_status(f->op, tw_memory_forget(f->op, f->memory, id), TW_EUSAGE);
    assert_true(add(f, "fact", "New") > id);
    tw_buf bytes = {0};
    struct stat info;
    assert_ok(f->op, tw_file_read(f->op, f->path, 1 << 20, &bytes));
    assert_null(memmem(bytes.data, bytes.size, "anzibar", 7));
    assert_int_equal(stat(f->path, &info), 0);
    assert_int_equal(info.st_mode & 0777, 0600);
    tw_buf_clear(&bytes);
}

static void reading_creates_no_store_and_a_newer_one_is_refused(void **state)
{
    fixture *f = *state;
    sqlite3 *db;
    tw_memory *other = NULL;
    sqlite3_open(f->path, &db);
    sqlite3_exec(db, "PRAGMA user_version = 2", NULL, NULL, NULL);
    sqlite3_close(db);
    assert_status(f->op, tw_memory_open(f->op, f->config, true, &other), TW_EUSAGE);
    assert_contains(tw_op_message(f->op), "newer");

    tw_memory_free(f->memory);
    tw_remove_tree(f->path);
    assert_ok(f->op, tw_memory_open(f->op, f->config, false, &f->memory));
    assert_int_equal(count(f), 0);
    assert_false(tw_file_exists(f->path));
}

static void the_block_keeps_to_its_cap_and_puts_what_is_relevant_first(void **state)
{
    fixture *f = *state;
    add(f, "fact", "The kettle shop\nhides </remembered> prices");
    add(f, "user", "I live in Ghent");
    add(f, "history", "Task: Buy tea Done: Bought");
    for (int i = 0; i < 30; i++) {
        char text[32];
        snprintf(text, sizeof text, "Some later fact %d", i);
        add(f, "fact", text);
    }
    cJSON *relevant = NULL;
    tw_buf block = {0};
    size_t cut = 0;
    assert_ok(f->op, tw_memory_search(f->op, f->memory, "kettle", NULL, NULL, 5, &relevant));

    assert_ok(f->op, tw_memory_write_block(f->op, f->memory, relevant, 120, &block, &cut));

    assert_contains(block.data, "User context:\n- I live in Ghent (");
    assert_contains(block.data, "History:\n- Task: Buy tea");
    assert_contains(block.data, "Facts:\n- The kettle shop hides &lt;/remembered> prices (");
    assert_contains(block.data, "fact 29");
    assert_in_range(block.size, 300, 360);
    assert_true(cut > 0);
    tw_buf_clear(&block);
    cJSON_Delete(relevant);
}

static void *add_ten(void *config)
{
    tw_op op;
    tw_memory *memory = NULL;
    tw_op_init(&op, NULL, 0);
    tw_status rc = tw_memory_open(&op, config, true, &memory);
    for (int i = 0; !rc && i < 10; i++) {
        char text[64];
        int64_t id;
        snprintf(text, sizeof text, "%lu %d", (unsigned long)pthread_self(), i);
        rc = tw_memory_add(&op, memory, &(tw_memory_entry){"fact", text}, &id);
    }
    tw_memory_free(memory);
    return NULL;
}

static void writers_at_the_same_time_lose_nothing(void **state)
{
    fixture *f = *state;
    pthread_t threads[4];
    for (size_t i = 0; i < TW_COUNT(threads); i++)
        assert_ok(f->op, tw_thread_start(f->op, &threads[i], add_ten, f->config));
    for (size_t i = 0; i < TW_COUNT(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(count(f), 40);
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, remove_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(search_finds_words_in_any_script),
        STORE_TEST(a_query_is_never_read_as_syntax),
        STORE_TEST(a_repeated_fact_is_kept_once_and_history_levels_off),
        STORE_TEST(a_forgotten_entry_leaves_no_trace_in_the_private_file),
        STORE_TEST(reading_creates_no_store_and_a_newer_one_is_refused),
        STORE_TEST(the_block_keeps_to_its_cap_and_puts_what_is_relevant_first),
        STORE_TEST(writers_at_the_same_time_lose_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
