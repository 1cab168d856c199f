/* The client against a scripted server. tests/e2e/test_providers.py checks the wire formats. */
#include "llm/llm.h"
#include "tests/support/scripted_server.h"

#define KEY "sk-very-private"
#define AT_ONCE "retry-after-ms: 1\r\n"
#define HELLO_BODY                                                                                 \
    "{`choices`:[{`message`:{`content`:`hello`},`finish_reason`:`stop`}],`usage`:{`prompt_tokens`" \
    ":1000,`completion_tokens`:100,`prompt_tokens_details`:{`cached_tokens`:400}}}"
#define HELLO                                                                                      \
    {                                                                                              \
        200, HELLO_BODY                                                                            \
    }
#define REFUSES(message)                                                                           \
    {                                                                                              \
        400, "{`error`:{`message`:`" message "`}}"                                                 \
    }
#define SCRIPT(...) ((const scripted_reply[]){__VA_ARGS__, {0}})
#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static struct fixture {
    scripted_server *server;
    tw_config *config;
    tw_meter *meter;
    tw_llm *llm;
    tw_llm_reply reply;
    tw_buf notices;
    tw_op *op;
} f;

static void hear(void *user, const char *type, cJSON *fields, const char *body, size_t size)
{
    (void)user, (void)body, (void)size;
    if (!strcmp(type, "notice"))
        tw_json_write(&f.notices, fields);
    cJSON_Delete(fields);
}

static int finish(void **state)
{
    (void)state;
    tw_llm_free(f.llm);
    tw_meter_free(f.meter);
    tw_config_free(f.config);
    tw_llm_reply_clear(&f.reply);
    tw_buf_clear(&f.notices);
    scripted_server_stop(f.server);
    f = (struct fixture){0};
    return 0;
}

/* options are names and values, and may be NULL. */
static tw_status start(const char *provider, const scripted_reply *script,
                       const char *const *options)
{
    finish(NULL);
    f.op = test_op();
    f.server = scripted_server_start(script);
    f.config = test_config("provider", provider, "model", "m", "base-url",
                           scripted_server_url(f.server), NULL);
    for (; options && *options; options += 2)
        assert_ok(f.op, tw_config_set(f.config, options[0], options[1]));
    assert_ok(f.op, tw_meter_new(f.op, f.config, &f.meter));
    return tw_llm_new(f.op, f.config, &(tw_llm_options){.meter = f.meter, .report = hear}, &f.llm);
}

static tw_status ask(void)
{
    const tw_llm_part parts[] = {{.text = "Look."},
                                 {.image = "png", .image_size = 3, .media_type = "image/png"}};
    cJSON *schema =
        test_json("{\"type\":\"object\",\"properties\":{\"wanted\":{\"type\":\"string\"}}}");

    tw_llm_reply_clear(&f.reply);
    tw_status rc = tw_llm_complete(
        f.op, f.llm, &(tw_llm_request){"step", "Be brief.", parts, 2, schema}, &f.reply);
    cJSON_Delete(schema);
    return rc;
}

static void run(const char *provider, const scripted_reply *script, const char *const *options,
                tw_status expected, int requests)
{
    tw_status started = start(provider, script, options);

    assert_ok(f.op, started);
    assert_status(f.op, ask(), expected);
    assert_int_equal(scripted_server_requests(f.server), requests);
}

static const char *sent(int position)
{
    return scripted_server_request(f.server, position);
}

static void passing_faults_are_retried_on_one_connection(void **state)
{
    (void)state;
    run("openai",
        SCRIPT({503, "", AT_ONCE}, {200, "<html>Wait", AT_ONCE},
               {200, "{`error`:{`code`:502,`message`:`upstream`}}", AT_ONCE},
               {400, "", AT_ONCE "x-should-retry: true\r\n"}, HELLO),
        NULL, TW_OK, 5);
    assert_string_equal(f.reply.text, "hello");
    assert_int_equal(scripted_server_connections(f.server), 1);
    assert_contains(f.notices.data, "web page (HTML)");
}

static void retries_are_bounded(void **state)
{
    (void)state;
    run("openai", SCRIPT({500, "{`error`:`boom`}", AT_ONCE}), NULL, TW_EMODEL, 5);
    assert_contains(f.op->message, "boom");
    run("openai", SCRIPT({500, "", "x-should-retry: false\r\n"}), NULL, TW_EMODEL, 1);
    run("openai", SCRIPT({429, "", "Retry-After: 3600\r\n"}), NULL, TW_EMODEL, 1);
    assert_contains(f.op->message, "3600 s");
}

static void a_model_that_drops_stalls_trickles_or_floods_is_survived(void **state)
{
    (void)state;
    run("openai", SCRIPT({200, HELLO_BODY, .manner = SERVE_HALF}, HELLO), NULL, TW_OK, 2);
    run("openai", SCRIPT({200, .manner = SERVE_FLOOD}), NULL, TW_EMODEL, 2);
    assert_contains(f.op->message, "limit of 8 MiB");
    for (serve_manner manner = SERVE_NOTHING; manner <= SERVE_TRICKLE; manner++) {
        assert_int_equal(
            start("openai", SCRIPT({200, .manner = manner}), OPTIONS("model-timeout", "100ms")),
            TW_OK);
        assert_status(f.op, ask(), TW_EMODEL);
        assert_contains(f.op->message, "0.1 s (--model-timeout)");
        finish(NULL);
    }
}

static void a_rate_limit_holds_back_other_clients_of_the_endpoint(void **state)
{
    (void)state;
    run("openai", SCRIPT({429, "", "retry-after-ms: 300\r\nx-should-retry: false\r\n"}, HELLO),
        NULL, TW_EMODEL, 1);
    tw_llm_free(f.llm);
    assert_ok(f.op, tw_llm_new(f.op, f.config, NULL, &f.llm));
    assert_ok(f.op, ask());
    assert_true(scripted_server_time(f.server, 1) - scripted_server_time(f.server, 0) >= 300);
}

static void geminis_delay_is_read_from_the_body(void **state)
{
    (void)state;
    run("google",
        SCRIPT({429, "{`error`:{`message`:`You exceeded your current "
                     "quota`,`status`:`RESOURCE_EXHAUSTED`,`details`:[{},{`retryDelay`:`0.2s`}]}}"},
               {200, "{`candidates`:[]}"}),
        NULL, TW_OK, 2);
    assert_contains(f.notices.data, "again in 0.2 s");
}

static void a_bad_key_or_a_spent_quota_stops_at_once_and_shows_no_key(void **state)
{
    static const struct {
        const char *provider;
        scripted_reply script[2];
    } cases[] = {
        {"openai", {{401, "{`error`:{`message`:`Sorry: " KEY " is wrong`}}"}}},
        {"openai", {{429, "{`error`:{`message`:`Sorry`,`code`:`insufficient_quota`}}"}}},
        {"anthropic",
         {{429,
           "{`error`:{`message`:`Sorry`,`details`:{`error_code`:`org_spend_limit_reached`}}}"}}},
        {"google",
         {{400, "{`error`:{`message`:`Sorry`,`details`:[{`reason`:`API_KEY_INVALID`}]}}"}}},
        {"browser-use", {{402, "{`detail`:`Sorry`}"}}},
        {"lmstudio", {{403, "{`error`:`Sorry`}"}}},
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        run(cases[i].provider, cases[i].script, OPTIONS("fallback-model", "other"), TW_EMODEL, 1);
        assert_contains(f.op->message, "Sorry");
        assert_lacks(f.op->message, KEY);
    }
}

static void a_key_never_follows_a_redirect(void **state)
{
    (void)state;
    run("openai", SCRIPT({307, "", "Location: /elsewhere\r\n"}), NULL, TW_EMODEL, 1);
    assert_contains(f.op->message, "redirect");
}

static void each_providers_overflow_and_filter_reach_the_caller(void **state)
{
    static const struct {
        const char *provider;
        tw_finish finish;
        scripted_reply script[2];
    } cases[] = {
        {"openai",
         TW_FINISH_OVERFLOW,
         {{400, "{`error`:{`message`:`x`,`code`:`context_length_exceeded`}}"}}},
        {"vllm",
         TW_FINISH_OVERFLOW,
         {{400, "{`message`:`This model's maximum context length is 8`}"}}},
        {"llama.cpp",
         TW_FINISH_OVERFLOW,
         {{400, "{`error`:{`message`:`x`,`type`:`exceed_context_size_error`}}"}}},
        {"dashscope", TW_FINISH_OVERFLOW, {REFUSES("Range of input length should be [1, 9]")}},
        {"anthropic", TW_FINISH_OVERFLOW, {REFUSES("prompt is too long: 9 tokens > 8")}},
        {"google",
         TW_FINISH_OVERFLOW,
         {REFUSES("It exceeds the maximum number of tokens allowed")}},
        {"ollama",
         TW_FINISH_OVERFLOW,
         {{400, "{`error`:`the input length exceeds the context length`}"}}},
        {"groq", TW_FINISH_OVERFLOW, {{413, ""}}},
        {"openai",
         TW_FINISH_OVERFLOW,
         {{429, "{`error`:{`message`:`Request too large for m on tokens per min`}}", AT_ONCE}}},
        {"azure", TW_FINISH_REFUSED, {{400, "{`error`:{`message`:`x`,`code`:`content_filter`}}"}}},
        {"google", TW_FINISH_REFUSED, {{200, "{`promptFeedback`:{`blockReason`:`SAFETY`}}"}}},
        {"anthropic",
         TW_FINISH_EMPTY,
         {{200, "{`content`:[{`type`:`tool_use`,`input`:{}}],`stop_reason`:`schema_enforcement_"
                "failed`}"}}},
        {"groq",
         TW_FINISH_COMPLETE,
         {{400, "{`error`:{`code`:`json_validate_failed`,`failed_generation`:`{}`}}"}}},
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        run(cases[i].provider, cases[i].script, NULL, TW_OK, 1);
        assert_int_equal(f.reply.finish, cases[i].finish);
    }
}

static void a_refused_schema_steps_down_for_good_and_says_so(void **state)
{
    (void)state;
    run("openai",
        SCRIPT(REFUSES("response_format json_schema is unavailable"),
               REFUSES("tools are not enabled"), HELLO),
        NULL, TW_OK, 3);
    assert_ok(f.op, ask());
    assert_contains(sent(1), "\"tools\"");
    assert_contains(sent(3), "json_object");
    assert_contains(sent(3), "\\\"wanted\\\"");
    assert_contains(f.notices.data, "using a tool call");
    run("openai", SCRIPT(REFUSES("no such organisation")), NULL, TW_EMODEL, 1);
}

static void what_a_model_refuses_is_not_sent_again(void **state)
{
    (void)state;
    run("openai",
        SCRIPT(REFUSES("Unsupported value: 'temperature'"), REFUSES("Unknown: reasoning_effort"),
               REFUSES("image_url is not supported"), HELLO),
        OPTIONS("temperature", "0", "reasoning-effort", "low"), TW_OK, 4);
    assert_ok(f.op, ask());
    assert_contains(sent(0), "\"temperature\":0");
    assert_lacks(sent(4), "temperature");
    assert_lacks(sent(4), "reasoning_effort");
    assert_lacks(sent(4), "image_url");
    assert_contains(sent(4), "json_schema");

    run("openai", SCRIPT(HELLO), OPTIONS("model", "gpt-6-astra", "temperature", "0.5"), TW_OK, 1);
    assert_contains(sent(0), "POST /chat/completions");
    assert_lacks(sent(0), "temperature");
    assert_contains(f.notices.data, "takes no --temperature");

    run("openai",
        SCRIPT({404, "{`error`:`only supported in v1/responses`}"}, {200, "{`output`:[]}"}), NULL,
        TW_OK, 2);
    assert_contains(sent(1), "POST /responses");
}

static void the_fallback_takes_over_once_and_for_good(void **state)
{
    (void)state;
    run("openai", SCRIPT({404, ""}, HELLO, {404, ""}), OPTIONS("fallback-model", "second"), TW_OK,
        2);
    assert_string_equal(tw_llm_model(f.llm), "second");
    assert_status(f.op, ask(), TW_EMODEL);
    assert_int_equal(scripted_server_requests(f.server), 3);
    run("openai", SCRIPT({503, "", AT_ONCE}), OPTIONS("fallback-model", "second"), TW_EMODEL, 10);
    assert_contains(sent(5), "\"second\"");
    run("openai",
        SCRIPT({403, "{`error`:{`message`:`No access`,`code`:`model_not_found`}}"}, HELLO),
        OPTIONS("fallback-model", "second"), TW_OK, 2);
}

static void any_field_and_header_can_be_set(void **state)
{
    (void)state;
    run("openai", SCRIPT(HELLO),
        OPTIONS("model-field", "a.b=[1]", "model-field", "user=me", "model-field",
                "response_format=null", "model-header", "authorization=Token t"),
        TW_OK, 1);
    assert_contains(sent(0), "\"a\":{\"b\":[1]},\"user\":\"me\"");
    assert_lacks(sent(0), "response_format");
    assert_contains(sent(0), "authorization: Token t");
    assert_lacks(sent(0), KEY);
}

static void a_stream_that_was_not_asked_for_is_read(void **state)
{
    (void)state;
    run("openai",
        SCRIPT({200,
                ": hi\r\n\r\ndata: "
                "{`choices`:[{`delta`:{`content`:`a`}}]}\r\n\r\ndata:{`choices`:[{`delta`:{`"
                "content`:`b`},`finish_reason`:`stop`}]}\n\ndata: [DONE]\n\n",
                "Content-Type: text/event-stream\r\n"}),
        NULL, TW_OK, 1);
    assert_string_equal(f.reply.text, "ab");
}

static void cost_comes_from_the_users_prices_then_ours_or_is_unknown(void **state)
{
    const char *prices =
        test_file("prices.json", "{\"GPT-4o\":{\"input\":10,\"cached\":5,\"output\":20}}");

    (void)state;
    run("openai", SCRIPT(HELLO), NULL, TW_OK, 1);
    assert_true(f.reply.usage.cost_unknown);
    run("openai", SCRIPT(HELLO), OPTIONS("model", "gpt-5.4-2026-03-05"), TW_OK, 1);
    assert_false(f.reply.usage.cost_unknown);
    run("openai", SCRIPT(HELLO), OPTIONS("model", "gpt-4o", "prices", prices, "max-cost", "0.015"),
        TW_OK, 1);
    cJSON *usage = tw_usage_json(&f.reply.usage);
    assert_json(
        usage, "{\"input_tokens\":1000,\"cached_tokens\":400,\"output_tokens\":100,\"cost\":0.01}");
    cJSON_Delete(usage);
    assert_ok(f.op, ask());
    assert_status(f.op, ask(), TW_ELIMIT);
    assert_int_equal(scripted_server_requests(f.server), 2);
}

static void an_overflow_leaves_a_reported_cost_known(void **state)
{
    (void)state;
    run("openrouter",
        SCRIPT(REFUSES("maximum context length"), {200, "{`choices`:[],`usage`:{`cost`:0.25}}"}),
        OPTIONS("max-cost", "1"), TW_OK, 1);
    assert_ok(f.op, ask());
    tw_usage total = tw_meter_total(f.meter);
    assert_true(!total.cost_unknown && total.cost == 0.25);
    assert_lacks(tw_buf_text(&f.notices), "no usage");
}

static void reasoning_that_only_the_total_counts_is_output(void **state)
{
    (void)state;
    run("openai",
        SCRIPT({200, "{`choices`:[],`usage`:{`prompt_tokens`:100,`completion_tokens`:10,"
                     "`total_tokens`:610}}"}),
        NULL, TW_OK, 1);
    assert_int_equal(f.reply.usage.output_tokens, 510);
}

static void a_failure_says_what_to_check(void **state)
{
    (void)state;
    setenv("GEMINI_API_KEY", "second-name", 1);
    run("google", SCRIPT({403, "{`error`:`Sorry`}"}), NULL, TW_EMODEL, 1);
    assert_contains(f.op->message, "check GEMINI_API_KEY");
    run("vllm",
        SCRIPT({503, "", AT_ONCE}, {503, "", AT_ONCE}, {503, "", AT_ONCE}, {503, "", AT_ONCE},
               {200, HELLO_BODY, .manner = SERVE_HALF}),
        NULL, TW_EMODEL, 5);
    assert_contains(f.op->message, "check that the server is running");
}

static void a_budget_that_cannot_be_kept_and_a_bad_price_file_are_refused(void **state)
{
    const char *prices = test_file("bad.json", "{\"m\":{\"input\":1,\"output\":\"2\"}}");

    (void)state;
    assert_int_equal(start("openai", SCRIPT(HELLO), OPTIONS("max-cost", "1")), TW_EUSAGE);
    assert_contains(f.op->message, "--prices");
    assert_int_equal(start("openai", SCRIPT(HELLO), OPTIONS("prices", prices)), TW_EUSAGE);
    assert_contains(f.op->message, "\"output\" must be a number");
}

static void embeddings_come_from_the_provider_or_a_server_that_gets_no_key(void **state)
{
    static const struct {
        const char *provider, *path;
        scripted_reply script[2];
    } cases[] = {
        {"ollama", "POST /api/embed ", {{200, "{`embeddings`:[[1,0.5]]}"}}},
        {"google",
         "POST /v1/models/e:batchEmbedContents ",
         {{200, "{`embeddings`:[{`values`:[1,0.5]}]}"}}},
        {"openai", "POST /v1/embeddings ", {{200, "{`data`:[{`embedding`:[1,0.5]}]}"}}},
    };

    (void)state;
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        float *vector;
        size_t size;
        assert_int_equal(start(cases[i].provider, cases[i].script, OPTIONS("embedding-model", "e")),
                         TW_OK);
        if (!strcmp(cases[i].provider, "openai"))
            assert_ok(f.op,
                      tw_config_set(f.config, "embedding-url", scripted_server_url(f.server)));
        assert_ok(f.op, tw_llm_embed(f.op, f.llm, "text", &vector, &size));
        assert_true(size == 2 && vector[1] == 0.5F);
        assert_contains(sent(0), cases[i].path);
        assert_lacks(sent(0), KEY);
        free(vector);
    }
}

static void with_no_provider_the_key_that_is_set_chooses(void **state)
{
    (void)state;
    f.op = test_op();
    f.config = test_config("model", "gemini-4-neon", NULL);
    assert_string_equal(tw_llm_choose(f.config).provider, "openai");
    setenv("GEMINI_API_KEY", "k", 1);
    assert_string_equal(tw_llm_choose(f.config).provider, "google");
    setenv("GEMINI_API_KEY", " ", 1);
    unsetenv("OPENAI_API_KEY");
    unsetenv("AZURE_OPENAI_API_KEY");
    assert_status(f.op, tw_llm_new(f.op, f.config, NULL, &f.llm), TW_EUSAGE);
    assert_contains(f.op->message, "export OPENAI_API_KEY");
    assert_ok(f.op, tw_config_set(f.config, "provider", "groq"));
    assert_status(f.op, tw_llm_new(f.op, f.config, NULL, &f.llm), TW_EUSAGE);
    assert_contains(f.op->message, "GROQ_API_KEY");
}

static int set_keys(void **state)
{
    (void)state;
    for (char **variables; (variables = tw_environment()) && *variables;) {
        char *name = strndup(*variables, strcspn(*variables, "="));
        assert_int_equal(unsetenv(name), 0);
        free(name);
    }
    setenv("AZURE_OPENAI_API_KEY", "azure-key", 1);
    setenv("OPENAI_API_KEY", KEY "\r\n", 1);
    return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_keys, finish)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(passing_faults_are_retried_on_one_connection),
        TEST(retries_are_bounded),
        TEST(a_model_that_drops_stalls_trickles_or_floods_is_survived),
        TEST(a_rate_limit_holds_back_other_clients_of_the_endpoint),
        TEST(geminis_delay_is_read_from_the_body),
        TEST(a_bad_key_or_a_spent_quota_stops_at_once_and_shows_no_key),
        TEST(a_key_never_follows_a_redirect),
        TEST(each_providers_overflow_and_filter_reach_the_caller),
        TEST(a_refused_schema_steps_down_for_good_and_says_so),
        TEST(what_a_model_refuses_is_not_sent_again),
        TEST(the_fallback_takes_over_once_and_for_good),
        TEST(any_field_and_header_can_be_set),
        TEST(a_stream_that_was_not_asked_for_is_read),
        TEST(cost_comes_from_the_users_prices_then_ours_or_is_unknown),
        TEST(an_overflow_leaves_a_reported_cost_known),
        TEST(reasoning_that_only_the_total_counts_is_output),
        TEST(a_failure_says_what_to_check),
        TEST(a_budget_that_cannot_be_kept_and_a_bad_price_file_are_refused),
        TEST(embeddings_come_from_the_provider_or_a_server_that_gets_no_key),
        TEST(with_no_provider_the_key_that_is_set_chooses),
    };
    test_folder();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
