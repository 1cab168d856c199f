#include <stdio.h>

#include "base/text/utf8.h"
#include "tests/fuzz/fuzz.h"

static fuzz_target *targets, *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

void fuzz_register(fuzz_target *target)
{
    target->next = targets;
    targets = target;
}

void fuzz_fail(const char *promise)
{
    fprintf(stderr, "ERROR: this does not hold: %s\n", promise);
    abort();
}

bool fuzz_ok(const fuzz_input *in, tw_status status)
{
    REQUIRE(status != TW_ENOMEM);
    REQUIRE(!status || in->op->message[0]);
    in->op->message[0] = '\0';
    return !status;
}

cJSON *fuzz_json(const char *text)
{
    cJSON *value;
    return tw_json_parse_text(&(tw_op){0}, text, &value) ? NULL : value;
}

const char *fuzz_file(const fuzz_input *in, const char *name)
{
    remove(name); /* truncating it would make some file systems flush */
    FILE *file = fopen(name, "wb");
    REQUIRE(file && fwrite(in->bytes, 1, in->size, file) == in->size && fclose(file) == 0);
    return name;
}

/* With no target named, lists them. */
int LLVMFuzzerInitialize(int *argc, char ***argv) // NOLINT(readability-non-const-parameter)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    for (chosen = targets; chosen; chosen = chosen->next) {
        if (!name)
            puts(chosen->name);
        else if (strcmp(name, chosen->name) == 0)
            return 0;
    }
    exit(name ? 2 : 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    tw_op op;
    tw_buf repaired = {0};
    tw_op_init(&op, NULL, 0);
    tw_utf8_repair(&repaired, (const char *)bytes, size);
    /* Copies of the exact size, so that a read past the end is seen. */
    char *text = strdup(tw_buf_text(&repaired));
    REQUIRE(text);
    size_t cut = strcspn(text, "\f");
    char *first = strndup(text, cut);
    chosen->run(&(fuzz_input){&op, (const char *)bytes, size, text, first,
                              text + cut + (text[cut] != '\0')});
    free(first);
    free(text);
    tw_buf_clear(&repaired);
    return 0;
}
