#include "llm/transport/exchange.h"

#include <stdlib.h>
#include <string.h>

#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "llm/transport/holds.h"

enum {
    MAX_TRIES = 5,
    MAX_RUNAWAYS = 2,
    FIRST_DELAY_MS = 500,
    FIRST_RATE_LIMIT_DELAY_MS = 2000,
    MAX_DELAY_MS = 120000,
    MAX_REPLY_MIB = 8,
    MAX_MESSAGE_CHARACTERS = 500,
    MIN_TELLING_NAME_SIZE = 6
};

tw_status tw_llm_report(tw_op *op, const tw_llm_options *options, const char *type, cJSON *fields,
                        const tw_buf *body)
{
    if (!fields)
        return tw_op_nomem(op);
    if (options->report)
        options->report(options->user, type, fields, body ? body->data : NULL,
                        body ? body->size : 0);
    else
        cJSON_Delete(fields);
    return TW_OK;
}

tw_status tw_llm_notice(tw_op *op, const tw_llm_options *options, const char *kind,
                        const char *format, ...)
{
    tw_buf text = {0};
    va_list args;

    va_start(args, format);
    tw_buf_vprintf(&text, format, args);
    va_end(args);
    cJSON *fields = text.failed ? NULL : tw_json("{kind:%s, text:%s}", kind, text.data);
    tw_buf_clear(&text);
    return tw_llm_report(op, options, "notice", fields, NULL);
}

/* *body is NULL if the reply is not JSON. */
static tw_status parse_body(tw_op *op, const tw_http_reply *reply, cJSON **body)
{
    const char *text = tw_buf_text(&reply->body);
    tw_status rc = tw_json_parse(op, text, reply->body.size, body);

    if (rc && rc != TW_ENOMEM &&
        tw_str_starts_nocase(tw_json_string(reply->headers, "content-type", ""),
                             "text/event-stream"))
        rc = tw_wire_fold_stream(op, text, body);
    return rc == TW_ENOMEM ? rc : TW_OK;
}

static void note_no_reply(const tw_exchange *exchange, tw_status rc, const char *why,
                          tw_fault *fault)
{
    fault->kind = rc == TW_EIO      ? TW_FAULT_TRANSIENT
                  : rc == TW_EUSAGE ? TW_FAULT_REJECTED
                                    : TW_FAULT_RUNAWAY;
    if (rc == TW_ELIMIT) {
        tw_buf_printf(&fault->message, "the reply is larger than the limit of %d MiB",
                      MAX_REPLY_MIB);
    } else if (rc == TW_ETIMEOUT) {
        tw_buf_puts(&fault->message, "no whole reply came within ");
        tw_buf_number(&fault->message, (double)exchange->timeout_ms / 1000, -1);
        tw_buf_puts(&fault->message, " s (--model-timeout)");
    } else {
        tw_buf_puts(&fault->message, why);
    }
}

/* Errors quote the model, and "llama3.2-vision has no tools" is not about images. */
static void drop_model_from_clues(const char *model, tw_fault *fault)
{
    tw_buf rest = {.failed = fault->clues.failed};

    if (strlen(model) < MIN_TELLING_NAME_SIZE)
        return;
    tw_str_replace(&rest, tw_buf_text(&fault->clues), model, " ");
    tw_buf_clear(&fault->clues);
    fault->clues = rest;
}

/* Makes the vendor's words fit to show. */
static tw_status mask_and_shorten(tw_op *op, const tw_endpoint *endpoint, tw_fault *fault)
{
    tw_buf printable = {0};

    tw_endpoint_mask(endpoint, &fault->message);
    tw_utf8_printable(&printable, tw_buf_text(&fault->message));
    tw_buf_truncate(&fault->message, 0);
    tw_utf8_shorten(&fault->message, printable.data ? tw_str_trim(printable.data) : "",
                    MAX_MESSAGE_CHARACTERS);
    bool failed =
        printable.failed || fault->message.failed || fault->clues.failed || fault->output.failed;
    tw_buf_clear(&printable);
    return failed ? tw_op_nomem(op) : TW_OK;
}

/* TW_OK with either *body or a fault. */
static tw_status try_once(tw_op *op, const tw_exchange *exchange, const char *url, cJSON **body,
                          tw_fault *fault, bool *last)
{
    tw_http_request request = {.url = url,
                               .body = exchange->body->data,
                               .body_size = exchange->body->size,
                               .max_reply_size = (size_t)MAX_REPLY_MIB << 20};
    tw_http_reply reply = {0};
    tw_op call;

    tw_op_init(&call, op, exchange->timeout_ms);
    tw_status sent = tw_endpoint_send(&call, exchange->endpoint, &request, &reply);
    tw_status rc = sent == TW_ENOMEM ? tw_op_nomem(op)
                   : sent            ? tw_op_check(op)
                                     : parse_body(op, &reply, body);
    if (!rc && sent)
        note_no_reply(exchange, sent, call.message, fault);
    else if (!rc)
        tw_fault_read(&reply, *body, fault);
    if (!rc && !fault->kind && !exchange->recognises(*body)) {
        fault->kind = TW_FAULT_TRANSIENT;
        tw_buf_printf(&fault->message, "the reply is not in this provider's format: %s",
                      reply.body.data);
    }
    *last = tw_json_is(reply.headers, "x-should-retry", "false");
    tw_http_reply_clear(&reply);
    if (!rc && !fault->kind)
        return TW_OK;
    cJSON_Delete(*body);
    *body = NULL;
    drop_model_from_clues(exchange->model, fault);
    return rc ? rc : mask_and_shorten(op, exchange->endpoint, fault);
}

static tw_status describe_fault(tw_op *op, const tw_exchange *exchange, const tw_fault *fault)
{
    const tw_endpoint *endpoint = exchange->endpoint;
    const char *label = endpoint->label, *message = tw_buf_text(&fault->message);

    if (!fault->status)
        return tw_op_fail(op, TW_EMODEL, "%s: %s", label, message);
    if (fault->kind == TW_FAULT_KEY)
        return tw_op_fail(op, TW_EMODEL, "%s answered %d: %s (check %s)", label, fault->status,
                          message, endpoint->credentials_name);
    if (fault->kind == TW_FAULT_NOT_FOUND)
        return tw_op_fail(op, TW_EMODEL,
                          "%s answered %d: %s (check the model, \"%s\", and the address)", label,
                          fault->status, message, exchange->model);
    return tw_op_fail(op, TW_EMODEL, "%s answered %d: %s", label, fault->status, message);
}

static int64_t delay_before_retry(const tw_fault *fault, int tries)
{
    int64_t first = fault->kind == TW_FAULT_RATE_LIMIT ? FIRST_RATE_LIMIT_DELAY_MS : FIRST_DELAY_MS;

    return fault->delay_ms >= 0 ? fault->delay_ms : first << (tries - 1);
}

/* Up to an eighth more, so that clients which failed together do not come back together. */
static int64_t jitter(int64_t delay_ms)
{
    char digits[3];

    tw_random_hex(digits, 2);
    return delay_ms * strtol(digits, NULL, 16) / 2048;
}

static tw_status wait_to_retry(tw_op *op, const tw_exchange *exchange, int64_t delay_ms)
{
    tw_status rc = tw_llm_notice(op, exchange->options, "retry", "%s; trying again in %d.%d s",
                                 op->message, (int)(delay_ms / 1000), (int)(delay_ms % 1000 / 100));

    return rc ? rc : tw_op_sleep(op, delay_ms + jitter(delay_ms));
}

static tw_status give_up(tw_op *op, const tw_exchange *exchange, const tw_fault *fault, int tries)
{
    if (!fault->status && fault->kind == TW_FAULT_TRANSIENT)
        tw_op_set_message(op, "%s: %s (%s)", exchange->endpoint->label,
                          tw_buf_text(&fault->message),
                          exchange->endpoint->provider->local
                              ? "check that the server is running, and its address"
                              : "check the address, the network and any proxy");
    return tries > 1 ? tw_op_wrap(op, TW_EMODEL, "gave up after %d tries", tries) : TW_EMODEL;
}

static tw_status send_with_retries(tw_op *op, const tw_exchange *exchange, const char *url,
                                   cJSON **reply, tw_fault *fault)
{
    const char *base = exchange->endpoint->base;
    tw_meter *meter = exchange->options->meter;

    for (int tries = 1, runaways = 0;; tries++) {
        bool last;
        tw_status rc;

        tw_fault_clear(fault);
        if ((rc = tw_hold_wait(op, base)) || (meter && (rc = tw_meter_check(op, meter))) ||
            (rc = try_once(op, exchange, url, reply, fault, &last)) || *reply)
            return rc;
        rc = describe_fault(op, exchange, fault);
        if (!tw_fault_is_transient(fault))
            return rc;

        int64_t delay_ms = delay_before_retry(fault, tries);
        if (delay_ms > MAX_DELAY_MS)
            return tw_op_wrap(op, rc, "told to wait %lld s, which is too long",
                              (long long)delay_ms / 1000);
        runaways += fault->kind == TW_FAULT_RUNAWAY;
        last |= tries == MAX_TRIES || runaways == MAX_RUNAWAYS;
        if (fault->kind == TW_FAULT_RATE_LIMIT && (!last || fault->delay_ms >= 0))
            tw_hold_set(base, delay_ms);
        if (last)
            return give_up(op, exchange, fault, tries);
        if ((rc = wait_to_retry(op, exchange, delay_ms)))
            return rc;
    }
}

tw_status tw_exchange_run(tw_op *op, const tw_exchange *exchange, cJSON **reply, tw_fault *fault)
{
    tw_buf url = {0};

    *reply = NULL;
    tw_endpoint_url(exchange->endpoint, exchange->path, exchange->model, &url);
    tw_status rc = url.failed || exchange->body->failed
                       ? tw_op_nomem(op)
                       : send_with_retries(op, exchange, url.data, reply, fault);
    tw_buf_clear(&url);
    return rc;
}
