/* The effect: what came of one action, as one JSON record. docs/reference/actions.md has its
 * fields.
 *
 *   {target, messages: [], requests: [], writes: [], page, pending: [], surprises: [], held_back}
 *
 * Settling fills most of it in. An action adds what only it can know, here or, in a page script,
 * with noteEffect() and noteSurprise(). Pass the page's text as it is: it is masked, cut and
 * escaped when the record is closed. */
#pragma once

#include "browser/page.h"

/* Opens an empty record. What the page tells while none is open goes with the next observation. */
void tw_effect_open(tw_page *page);

/* Merges facts into the record: objects member by member, arrays by appending what is new. It takes
 * facts over. As with tw_buf, a failure is sticky, and a NULL counts as one.
 *
 *   tw_effect_add(page, tw_json("{page:{copied:%s}}", text)); */
void tw_effect_add(tw_page *page, cJSON *facts);

/* Adds an effect that contradicts the action. It ends the sequence and is no failure. kind is a
 * word for programs, and the rest a sentence for the model. */
void tw_effect_surprise(tw_page *page, const char *kind, const char *format, ...) TW_PRINTF(3);

/* Whether a click was kept from the page, because the page had changed a field as it was left. */
bool tw_effect_is_held_back(tw_page *page);

/* If the page has asked to be printed, a new string: the HTML of the frame or window that asked, or
 * "" for the tab as it is. Else NULL. */
char *tw_effect_take_printout(tw_page *page);

/* What the page has told outside any action since it was last observed. Not masked. May be NULL. */
const cJSON *tw_effect_aftermath(tw_page *page);

/* Moves that, masked, into the effect of the last action. No observation will tell of it. */
tw_status tw_effect_join_aftermath(tw_op *op, tw_page *page, cJSON *effect);

/* What the page says of its state just now: {notes: [{kind, text}], asks_login, signed_in}. */
tw_status tw_effect_standing(tw_op *op, tw_page *page, cJSON **out);

/* Closes the record. *effect gets it, masked, or NULL if it is empty. What is out of the ordinary
 * in it is appended to `sentences`. */
tw_status tw_effect_close(tw_op *op, tw_page *page, cJSON **effect, tw_buf *sentences);
