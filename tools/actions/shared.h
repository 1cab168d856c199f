/* What the families of actions have in common, and what the session needs of them. */
#pragma once

#include "tools/session.h"

enum { TW_IMAGE_MAX_SIZE = 3750000 }; /* 5 MB in base64, the least that providers take */

#define TW_HANDLER(name)                                                                           \
    tw_status name(tw_op *op, tw_session *session, const cJSON *args,                              \
                   __attribute__((unused)) void *user, tw_outcome *outcome)

#define TW_PARAMS(...) ((const tw_param[]){__VA_ARGS__, {0}})
#define TW_PLAYWRIGHT(...) ((const tw_playwright_code[]){__VA_ARGS__, {0}})
#define TW_INDEX_PARAM                                                                             \
    {                                                                                              \
        .name = "index", .type = TW_PARAM_INTEGER, .required = true, .min = 1, .max = INT32_MAX,   \
        .role = TW_ROLE_TARGET                                                                     \
    }

TW_HANDLER(tw_navigate);

/* Adds the form of `done` that takes data which fits output_schema. */
tw_status tw_done_add_typed(tw_op *op, tw_registry *registry, const tw_action *done,
                            const cJSON *output_schema);

/* Appends text in quotes, on one line and shortened. */
void tw_say_quoted(tw_buf *out, const char *text);
/* Appends the action's target, such as: button "Pay" (element 7). */
void tw_say_target(tw_outcome *outcome, const cJSON *args);
/* Ends outcome's sentence, adds the page's note after it and clears the note. Returns status. */
tw_status tw_say_note(tw_outcome *outcome, tw_buf *note, tw_status status);

/* Appends text for a model to read as data: nothing in it can pass for a tag. */
void tw_say_as_data(tw_buf *out, const char *text);

typedef struct {
    const char *pattern;
    unsigned flags; /* for tw_regex_new() */
    size_t context; /* characters on either side of a match */
    int max_shown;
    bool by_line;        /* one match for each line, within that line and after its number */
    size_t lines_before; /* of the file, when the text is a part of it */
    cJSON *matched;      /* NULL, or an array that gets the first few different texts that match */
} tw_grep;

/* The matches go to outcome's content, a line each, and their count to its text. */
tw_status tw_grep_text(tw_op *op, const tw_grep *grep, const char *text, tw_outcome *outcome);
