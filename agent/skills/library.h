/* The skills that a run may use, found in the folders of option "skills" and in the home. */
#pragma once

#include "base/config.h"
#include "base/text/charset.h"

typedef struct {
    /* [{name, description, folder, file, flows: {name: path}}], where folder is a real path.
     * A hidden skill is here only if option "skill" names it. */
    cJSON *skills;
    cJSON *warnings; /* a sentence for each skill that was skipped */
    tw_decoding *decoding;
} tw_skill_library;

/* A missing folder, or a name in option "skill" that no skill has, is TW_EUSAGE.
 * Clear the library whatever the status. */
tw_status tw_skill_library_load(tw_op *op, const tw_config *config, tw_decoding *how,
                                tw_skill_library *out);
void tw_skill_library_clear(tw_skill_library *library);

/* In any letter case. NULL if there is none. */
const cJSON *tw_skill_find(const tw_skill_library *library, const char *name);

/* Appends a line for each skill, and returns how many characters of descriptions did not fit. */
size_t tw_skill_write_catalogue(const tw_skill_library *library, tw_buf *out);

/* Reads a text file of the skill, or its SKILL.md with NULL. TW_EBLOCKED outside its folder. */
tw_status tw_skill_read(tw_op *op, const cJSON *skill, const char *file, tw_decoding *how,
                        char **text);
