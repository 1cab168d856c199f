/* The input action: focus, clear, type, and read back. */
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "base/url.h"
#include "browser/page/internal.h"

/* Of a longer text only the end is typed key by key. */
enum { MAX_KEYED_SIZE = 120, KEYED_TAIL = 1, MAX_QUOTED_VALUE = 200, MAX_STEP_ROUNDS = 30 };

typedef struct {
    tw_world *world;
    int index;
    const tw_typing *typing;
    tw_buf text;  /* as the field can take it */
    cJSON *field; /* what beginTyping() said */
} typing_job;

static tw_status check_origin(tw_op *op, const typing_job *job, const cJSON *answer)
{
    tw_origin allowed;
    tw_origin actual;
    const char *origin = tw_json_string(answer, "origin", "null");
    const char *secret_origin = job->typing->secret_origin;
    if (!secret_origin || strcmp(secret_origin, origin) == 0 ||
        (tw_url_origin(secret_origin, &allowed) && tw_url_origin(origin, &actual) &&
         tw_origin_equal(&allowed, &actual)))
        return TW_OK;
    return tw_op_fail(op, TW_EBLOCKED, "the secret is for %s, but the field is in a frame of %s",
                      secret_origin, origin);
}

/* In a one-line field a line break would be Enter, and send the form unasked. */
static tw_status fit_text(tw_op *op, typing_job *job, tw_buf *note)
{
    bool one_line = tw_json_bool(job->field, "oneLine", false);
    const char *text = job->typing->text;
    tw_buf_truncate(&job->text, 0);
    for (const char *at = text; *at; at++) {
        if (*at == '\r' || (one_line && *at == '\n' && !at[strspn(at, "\r\n")]))
            continue;
        tw_buf_putc(&job->text, (char)(one_line && *at == '\n' ? ' ' : *at));
    }
    if (note && one_line && strchr(text, '\n'))
        tw_note(note, "The field has one line, so no line break was typed: to press Enter, use "
                      "send_keys.");
    return tw_buf_check(op, &job->text);
}

static tw_status begin(tw_op *op, typing_job *job, bool pressed)
{
    cJSON_Delete(job->field);
    tw_status rc =
        tw_element_run(op, job->world, job->index, "beginTyping",
                       tw_json("[%d, %b, %b, %b]", job->index, job->typing->secret_origin != NULL,
                               pressed, job->typing->clear),
                       &job->field);
    return rc ? rc : check_origin(op, job, job->field);
}

/* With `over`, the old text is typed over: a field may refill itself when it is emptied. */
static void place_caret(const typing_job *job, tw_input *input, bool over)
{
    if (tw_json_bool(job->field, "empty", false))
        return;
    if (!job->typing->clear) {
        tw_input_key(input, "End", TW_KEY_CONTROL);
        return;
    }
    if (!tw_json_bool(job->field, "selected", false))
        tw_input_key(input, "a", TW_KEY_CONTROL);
    if ((tw_json_bool(job->field, "heard", true) && !over) || !job->text.size)
        tw_input_key(input, "Backspace", 0);
}

/* Keys would have an editor indent, close brackets, run the code or send the message. */
static bool goes_in_whole(const typing_job *job)
{
    return !job->typing->secret_origin && job->text.size &&
           (tw_json_bool(job->field, "code", false) || strchr(job->text.data, '\n'));
}

static tw_status put_in_whole(tw_op *op, const typing_job *job)
{
    tw_input input = {.tab = job->world->tab};
    bool taken = false;
    place_caret(job, &input, false);
    tw_status rc = tw_input_flush(op, job->world->page, &input);
    if (rc || (rc = tw_world_confirm(op, job->world, "offerPaste", tw_json("[%s]", job->text.data),
                                     &taken)))
        return rc;
    if (!taken)
        tw_input_insert(&input, job->text.data, job->text.size);
    /* Some pages read a field only as a key comes up. */
    tw_input_key(&input, "Shift", 0);
    return tw_input_flush(op, job->world->page, &input);
}

/* A code editor draws only the lines in view, and gives all of them only to be copied. */
static tw_status copy_code(tw_op *op, const typing_job *job)
{
    tw_input input = {.tab = job->world->tab};
    bool copied = false;
    tw_input_key(&input, "a", TW_KEY_CONTROL);
    tw_status rc = tw_input_flush(op, job->world->page, &input);
    if (rc || (rc = tw_world_confirm(op, job->world, "copyFromEditor", tw_json("[]"), &copied)))
        return rc;
    tw_input_key(&input, "End", TW_KEY_CONTROL);
    return tw_input_flush(op, job->world->page, &input);
}

/* A page that listens to no key cannot tell typing from one insertion, which is much faster. */
static tw_status type_at_once(tw_op *op, const typing_job *job)
{
    const char *text = tw_buf_text(&job->text);
    size_t inserted = job->text.size;
    tw_input input = {.tab = job->world->tab};
    if (tw_json_bool(job->field, "heard", true))
        inserted = inserted > MAX_KEYED_SIZE ? tw_utf8_fit(text, inserted - KEYED_TAIL) : 0;
    place_caret(job, &input, false);
    if (inserted)
        tw_input_insert(&input, text, inserted);
    tw_input_text(&input, text + inserted, job->text.size - inserted);
    return tw_input_flush(op, job->world->page, &input);
}

/* The browser's input goes to whichever frame has the focus by then, which a secret must not. */
static tw_status insert_in_frame(tw_op *op, const typing_job *job)
{
    cJSON *inserted = NULL;
    tw_status rc =
        tw_element_run(op, job->world, job->index, "insertInField",
                       tw_json("[%s, %b]", tw_buf_text(&job->text), job->typing->clear), &inserted);
    cJSON_Delete(inserted);
    return rc;
}

/* A secret's keys go by script wherever there is another frame that could take the focus. */
static tw_status type_character(tw_op *op, const typing_job *job, const char *at, size_t size,
                                bool patient)
{
    tw_frames frames = {0};
    tw_status rc = job->typing->secret_origin ? tw_tab_frames(op, job->world->tab, &frames) : TW_OK;
    bool by_script = frames.count > 1;
    tw_frames_clear(&frames);
    char key[5] = {0};
    if (by_script && size < sizeof key)
        memcpy(key, at, size);
    cJSON *kept = NULL;
    if (!rc)
        rc = tw_world_run(op, job->world, by_script ? "pressKeyInFrame" : "keepsFocus",
                          tw_json("[%b, %s]", patient, key), &kept);
    if (!rc && !cJSON_IsTrue(kept))
        rc = tw_element_fail(op, job->world->page, job->index,
                             "lost the focus before all of the text was typed");
    cJSON_Delete(kept);
    /* The last key may have sent the form. */
    if (by_script && rc == TW_EFAILED && !at[size] && job->world->page->last_end != TW_END_NONE)
        return TW_OK;
    if (rc || by_script)
        return rc;
    tw_input input = {.tab = job->world->tab};
    tw_input_text(&input, at, size);
    return tw_input_flush(op, job->world->page, &input);
}

/* Lets the page react to each key before the next, and stops if the focus leaves its fields. */
static tw_status type_stepwise(tw_op *op, const typing_job *job, bool again)
{
    bool patient = again || tw_json_bool(job->field, "boxed", false);
    tw_input input = {.tab = job->world->tab};
    place_caret(job, &input, again);
    tw_status rc = tw_input_flush(op, job->world->page, &input);
    for (const char *at = tw_buf_text(&job->text); *at && !rc;) {
        size_t size = tw_utf8_offset(at, 1);
        rc = type_character(op, job, at, size, patient);
        at += size;
    }
    return rc;
}

/* Leaves *reading as it was if the page can no longer be asked, or has taken the field away. */
static tw_status read_back(tw_op *op, const typing_job *job, bool last, cJSON **reading)
{
    cJSON *fresh = NULL;
    tw_status rc = tw_world_run(
        op, job->world, "readBack",
        tw_json("[%s, %b, %b]", tw_buf_text(&job->text), job->typing->clear, last), &fresh);
    if (rc || tw_json_is(fresh, "verdict", "gone")) {
        cJSON_Delete(fresh);
        return rc == TW_EFAILED ? TW_OK : rc;
    }
    cJSON_Delete(*reading);
    *reading = fresh;
    return TW_OK;
}

static tw_status report_reading(tw_op *op, const typing_job *job, const cJSON *reading,
                                tw_buf *note)
{
    int fields = tw_json_int(reading, "fields", 1);
    tw_effect_add(job->world->page, tw_json("{target:{value:%j}}", tw_json_get(reading, "value")));
    if (tw_json_is(reading, "verdict", "strayed"))
        return tw_element_fail(op, job->world->page, job->index,
                               "lost the focus, and part of the text went into another field");
    if (fields > 1 && !tw_json_bool(job->field, "boxed", false))
        tw_note(note, "The page spread it over %d fields.", fields);
    if (tw_json_is(reading, "verdict", "exact"))
        return tw_buf_check(op, note);
    if (!reading) {
        tw_note(note, "The page changed before the text could be read back.");
        return tw_buf_check(op, note);
    }
    if (tw_json_get(reading, "line"))
        return tw_element_fail(op, job->world->page, job->index,
                               tw_json_string(reading, "line", ""));
    tw_buf held = {0};
    const char *value = tw_json_string(reading, "value", NULL);
    tw_buf_puts(&held, fields > 1 ? "the fields together hold" : "the field holds");
    tw_buf_puts(&held, value ? " \"" : " something else");
    if (value) {
        tw_page_quote(job->world->page, value, MAX_QUOTED_VALUE, &held);
        tw_buf_putc(&held, '"');
    }
    tw_status rc = tw_buf_check(op, &held);
    if (!rc && tw_json_is(reading, "verdict", "refused"))
        rc = tw_op_fail(op, TW_EFAILED, "element %d refused or cut the text: %s", job->index,
                        held.data);
    else if (!rc && tw_json_is(reading, "verdict", "moved"))
        tw_note(note, "The page now shows it outside the field: %s.", held.data);
    else if (!rc)
        tw_note(note, "The page reformatted it: %s.", held.data);
    tw_buf_clear(&held);
    return rc ? rc : tw_buf_check(op, note);
}

/* Keys sent at once can outrun a mask that moves the caret, or a state that is set a tick later. */
static bool may_have_been_outrun(const typing_job *job, const cJSON *reading)
{
    return tw_json_is(reading, "verdict", "refused") && job->typing->clear &&
           tw_json_bool(job->field, "heard", true) && tw_json_bool(reading, "garbled", false) &&
           job->text.size <= MAX_KEYED_SIZE && !goes_in_whole(job);
}

static tw_status type_and_read(tw_op *op, typing_job *job, tw_watch *watch, bool slowly,
                               cJSON **reading, tw_buf *note)
{
    bool heard = tw_json_bool(job->field, "heard", true);
    bool boxed = tw_json_bool(job->field, "boxed", false);
    bool secret = job->typing->secret_origin != NULL;
    tw_status rc = goes_in_whole(job)                       ? put_in_whole(op, job)
                   : slowly || (heard && (boxed || secret)) ? type_stepwise(op, job, slowly)
                   : secret                                 ? insert_in_frame(op, job)
                                                            : type_at_once(op, job);
    watch->skips_frame = !heard;
    /* Once now, since a page that moves on by itself takes the field away. */
    if (!rc && heard)
        rc = read_back(op, job, false, reading);
    if (!rc)
        rc = tw_watch_settle(op, watch, note);
    if (!rc && !secret && tw_json_bool(job->field, "drawsItself", false) && !job->world->gone)
        rc = copy_code(op, job);
    return rc ? rc : read_back(op, job, true, reading);
}

static tw_status type_by_keys(tw_op *op, typing_job *job, const cJSON *plan, tw_watch watch,
                              tw_buf *note)
{
    bool twice = tw_json_is(plan, "method", "double");
    bool press = twice || tw_json_is(plan, "method", "press");
    cJSON *reading = NULL;
    tw_status rc = TW_OK;
    if (press)
        rc = tw_page_press(op, job->world->page, job->index, 1 + twice, &watch);
    else if (tw_json_is(plan, "method", "focus"))
        rc = tw_page_check(op, job->world->page, job->index, true, NULL);
    if (!rc && !job->field)
        rc = begin(op, job, press);
    if (!rc && !(rc = fit_text(op, job, note)))
        rc = type_and_read(op, job, &watch, false, &reading, note);
    if (!rc && may_have_been_outrun(job, reading) && !(rc = begin(op, job, false)) &&
        !(rc = fit_text(op, job, NULL)))
        rc = type_and_read(op, job, &watch, true, &reading, note);
    /* A part of a secret would get past the mask. */
    if (!rc && job->typing->secret_origin && tw_json_is(reading, "verdict", "refused"))
        rc = tw_world_confirm(op, job->world, "takeSecretBack", tw_json("[]"), &(bool){false});
    if (!rc)
        rc = report_reading(op, job, reading, note);
    cJSON_Delete(reading);
    return rc;
}

static tw_status take_last_step(tw_op *op, const typing_job *job, const char *key, tw_buf *note)
{
    tw_watch watch = tw_watch_world(job->world);
    tw_input input = {.tab = job->world->tab};
    bool missed = false;
    tw_input_key(&input, key, 0);
    tw_status rc = tw_input_flush(op, job->world->page, &input);
    if (!rc && !(rc = tw_watch_settle(op, &watch, note)))
        rc = tw_world_confirm(op, job->world, "sliderMissed",
                              tw_json("[%d, %s]", job->index, job->typing->text), &missed);
    return rc || !missed
               ? rc
               : tw_element_fail(op, job->world->page, job->index, "did not stop at that value");
}

static tw_status set_by_script(tw_op *op, const typing_job *job, tw_buf *note)
{
    cJSON *reading = NULL;
    tw_watch watch = tw_watch_world(job->world);
    tw_status rc = tw_element_run(
        op, job->world, job->index, "setPicker",
        tw_json("[%d, %s, %b]", job->index, job->typing->text, job->typing->secret_origin != NULL),
        &reading);
    if (!rc || job->world->page->last_end != TW_END_NONE)
        rc = tw_watch_settle(op, &watch, note);
    if (!rc && tw_json_get(reading, "lastKey"))
        rc = take_last_step(op, job, tw_json_string(reading, "lastKey", ""), note);
    if (!rc && tw_json_bool(reading, "heard", false))
        rc = tw_element_check_kept(op, job->world, job->index);
    if (!rc)
        rc = report_reading(op, job, reading, note);
    cJSON_Delete(reading);
    return rc;
}

static tw_status step_by_keys(tw_op *op, const typing_job *job, tw_buf *note)
{
    tw_page *page = job->world->page;
    tw_status rc = tw_page_check(op, page, job->index, true, NULL);
    for (int round = 0; !rc && round < MAX_STEP_ROUNDS; round++) {
        cJSON *answer = NULL;
        rc = tw_element_run(op, job->world, job->index, "stepsTo",
                            tw_json("[%d, %s, %b]", job->index, job->typing->text, round == 0),
                            &answer);
        int presses = cJSON_IsNumber(answer) ? answer->valueint : 0;
        cJSON_Delete(answer);
        if (rc || !presses)
            return rc;
        tw_watch watch = tw_watch_world(job->world);
        tw_input input = {.tab = job->world->tab};
        for (int i = 0; i < abs(presses); i++)
            tw_input_key(&input, presses > 0 ? "ArrowUp" : "ArrowDown", 0);
        if (!(rc = tw_input_flush(op, page, &input)))
            rc = tw_watch_settle(op, &watch, note);
    }
    return rc ? rc : tw_element_fail(op, page, job->index, "stopped short of that value");
}

static tw_status focused_index(tw_op *op, tw_page *page, int *index)
{
    cJSON *target = NULL;
    tw_status rc = tw_page_focused_target(op, page, &target);
    *index = tw_json_int(target, "index", 0);
    cJSON_Delete(target);
    if (!rc && !*index)
        return tw_op_fail(op, TW_EFAILED, "no field has the focus: give the index of one");
    return rc;
}

tw_status tw_page_type(tw_op *op, tw_page *page, int index, const tw_typing *typing, tw_buf *note)
{
    typing_job job = {.index = index, .typing = typing};
    cJSON *plan = NULL;
    tw_status rc = index ? TW_OK : focused_index(op, page, &job.index);
    if (!rc)
        rc = tw_page_world_of(op, page, job.index, &job.world);
    if (rc)
        return rc;
    tw_watch watch = tw_watch_world(job.world);
    rc = tw_element_run(
        op, job.world, job.index, "prepareTyping",
        tw_json("[%d, %b, %b]", job.index, typing->secret_origin != NULL, typing->clear), &plan);
    job.field = cJSON_DetachItemFromObjectCaseSensitive(plan, "field");
    if (!rc && !(rc = check_origin(op, &job, plan))) {
        if (tw_json_is(plan, "method", "select"))
            rc = tw_page_select(op, page, job.index, typing->text, note);
        else if (tw_json_is(plan, "method", "set"))
            rc = set_by_script(op, &job, note);
        else if (tw_json_is(plan, "method", "step"))
            rc = step_by_keys(op, &job, note);
        else
            rc = type_by_keys(op, &job, plan, watch, note);
    }
    cJSON_Delete(plan);
    cJSON_Delete(job.field);
    tw_buf_clear(&job.text);
    return rc;
}
