/* Letters of any script, whatever the host's locale, and the names that are made of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of a script in which the next word may follow with no space, such as Chinese or Thai. */
bool tw_is_unspaced_letter(uint32_t code);
uint32_t tw_lower_letter(uint32_t code);

/* How many bytes at the start of text are a name: letters, _ and, but for the first, digits. */
size_t tw_name_size(const char *text);
/* The same within a sentence, where "itemを" is the name item and the next word. */
size_t tw_bare_name_size(const char *text);
