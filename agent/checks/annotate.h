/* Puts what the checks found into a file that the user will open. */
#pragma once

#include "base/json.h"

typedef struct {
    const cJSON *titles;     /* {page key: title} for the pages that were opened */
    const cJSON *ungrounded; /* [text that no page showed] */
    bool rechecked;          /* ungrounded covers this file, so its old marks are void */
} tw_findings;

/* Appends text with each citation under its page's real title, or marked as never opened. Prose and
 * HTML, known by the file's name, also get marks on what is ungrounded and a Sources section, in
 * place of the one from an earlier call. Other files, such as CSV, keep their structure. */
void tw_annotate(tw_buf *out, const char *name, const char *text, const tw_findings *findings);

/* Appends [title](url). */
void tw_markdown_link(tw_buf *out, const char *title, const char *url);
