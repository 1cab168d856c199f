/* An option is one table entry. The flag, the variable, the config key, the help and the reference
 * page all derive from it. Each file base/options/NAME.c defines the group tw_options_NAME. */
#pragma once

#include "base/json.h"

typedef enum {
    TW_OPTION_FLAG,     /* true or false; the bare flag means true */
    TW_OPTION_TEXT,     /* any text */
    TW_OPTION_PATH,     /* text; in a config file, relative to that file */
    TW_OPTION_CHOICE,   /* one of `argument`, which reads "a|b|c" */
    TW_OPTION_INTEGER,  /* within min and max */
    TW_OPTION_NUMBER,   /* within min and max */
    TW_OPTION_DURATION, /* 500ms, 30s, 5m, 2h, 1d or bare seconds; held as milliseconds */
    TW_OPTION_PAIR,     /* NAME=VALUE */
    TW_OPTION_DOMAIN    /* a tw_domain pattern */
} tw_option_type;

typedef struct {
    const char *name; /* "max-steps" */
    tw_option_type type;
    const char *argument; /* its name in the help, such as "N" or "FILE" */
    const char *fallback; /* the default as a user would type it, or NULL */
    const char *help;     /* one sentence */
    bool repeats;
    bool sensitive;  /* may hold a credential, so it is never stored or shown */
    double min, max; /* max 0 means none */
    /* Optional: a further check, which fails with TW_EUSAGE and says what is expected. */
    tw_status (*check)(tw_op *op, const char *value);
    /* Optional: the value may be left out, or be true, and is then this other option's. */
    const char *borrows;
    bool is_address; /* sensitive if it has a user's name or a query */
    bool per_task;   /* a program may give it anew for one task of an agent */
} tw_option;

typedef struct {
    const char *name; /* the file's NAME, by which a command lists the groups that it takes */
    const char *title;
    int order;                /* in the help, lowest first */
    const tw_option *options; /* ends with an empty entry */
} tw_option_group;

/* Ends with NULL. */
extern const tw_option_group *const tw_option_groups[];

/* NULL if there is none. */
const tw_option *tw_option_find(const char *name);
const tw_option *tw_option_find_in(const tw_option *options, const char *name);

/* Whether this value must stay out of a stored run. */
bool tw_option_withholds(const tw_option *option, const char *text);

/* Whether text is stored as a boolean: a flag's is, and true or false if the option borrows. */
bool tw_option_takes_as_flag(const tw_option *option, const char *text);

/* Checks a value as a user typed it and stores it in values under the option's name: a boolean,
 * number or string, in an array if the option repeats. */
tw_status tw_option_store(tw_op *op, const tw_option *option, const char *text, cJSON *values);

/* Stores the default of each option that values lacks. */
tw_status tw_option_store_defaults(tw_op *op, const tw_option *options, cJSON *values);

/* Reads a duration as TW_OPTION_DURATION does. */
bool tw_duration_parse(const char *text, int64_t *ms);
