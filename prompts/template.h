/* The marks in prompts/sections/, by which text about something that a run lacks vanishes:
 *
 *   @name      prints the name, and needs it: an action or a field of the reply
 *   @?name     needs it and prints nothing, not even the space that follows
 *   @!name     the same, but needs it to be absent
 *   {{name}}   prints its value, which is never read for marks, and needs it not to be empty
 *   [[text]]   an optional span
 *
 * An unmet need drops the span that it is in, or else its line with the indented lines below. */
#pragma once

#include "base/json.h"

/* scope is an object: true for each name that is present, and a string for each value. */
void tw_template_render(tw_buf *out, const char *source, const cJSON *scope);

/* Renders the asset prompts/sections/PATH.md. */
void tw_template_render_section(tw_buf *out, const char *path, const cJSON *scope);
