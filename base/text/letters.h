/* Letters of any script, whatever the host's locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Accents and vowel signs count too. */
bool tw_is_letter(uint32_t code);
/* Of a script in which the next word may follow with no space, such as Chinese or Thai. */
bool tw_is_unspaced_letter(uint32_t code);
uint32_t tw_lower_letter(uint32_t code);
