#include <string.h>

#include "base/option.h"
#include "base/url.h"

static tw_status check_address(tw_op *op, const char *value)
{
    tw_origin origin;

    if (!*value || (tw_url_origin(value, &origin) && origin.host[0] &&
                    (!strcmp(origin.scheme, "http") || !strcmp(origin.scheme, "https"))))
        return TW_OK;
    return tw_op_fail(op, TW_EUSAGE, "expected an address such as http://localhost:8080/v1");
}

static const tw_option options[] = {
    {"provider", TW_OPTION_CHOICE,
     "openai|anthropic|google|azure|browser-use|openrouter|deepseek|groq|dashscope|ark|bedrock|"
     "vertex|ollama|llama.cpp|vllm|lmstudio",
     .help = "Who serves the model; by default, the first whose key is set."},
    {"model", TW_OPTION_TEXT, "NAME", .help = "The model; each hosted provider has a default."},
    {"base-url", TW_OPTION_TEXT, "URL", .check = check_address, .is_address = true,
     .help = "The provider's address, for a gateway or a local server."},
    {"temperature", TW_OPTION_NUMBER, "N", .max = 2,
     .help = "The sampling temperature, for models that take one."},
    {"reasoning-effort", TW_OPTION_CHOICE, "none|minimal|low|medium|high|xhigh|max",
     .help = "How hard a reasoning model thinks."},
    {"model-field", TW_OPTION_PAIR, "NAME=VALUE", .repeats = true,
     .help = "Set a field of each request to JSON or text; a.b reaches inside, null removes."},
    {"model-header", TW_OPTION_PAIR, "NAME=VALUE", .repeats = true, .sensitive = true,
     .help = "Send this HTTP header to the provider."},
    {"model-timeout", TW_OPTION_DURATION, "TIME", "5m",
     .help = "The longest wait for one reply; 0 for no limit."},
    {"fallback-model", TW_OPTION_TEXT, "NAME",
     .help = "Switch to this model for good when the first is missing or keeps failing."},
    {"extract-model", TW_OPTION_TEXT, "NAME", .help = "A cheaper model for the extract action."},
    {"embedding-model", TW_OPTION_TEXT, "NAME",
     .help = "Search memory by meaning too, with this model."},
    {"embedding-url", TW_OPTION_TEXT, "URL", .check = check_address, .is_address = true,
     .help = "An OpenAI-compatible server for embeddings, in place of the provider."},
    {"context-window", TW_OPTION_INTEGER, "TOKENS", .min = 1024, .max = 100000000,
     .help = "The model's window, where its name does not tell."},
    {"prices", TW_OPTION_PATH, "FILE",
     .help = "A JSON file of dollars per million tokens, which beats the built-in prices."},
    {"max-cost", TW_OPTION_NUMBER, "DOLLARS", .per_task = true,
     .help = "Stop once the model has cost this much; 0 for no limit."},
    {"max-tokens", TW_OPTION_INTEGER, "N", .per_task = true,
     .help = "Stop once the model has read and written this many tokens; 0 for no limit."},
    {0},
};

const tw_option_group tw_options_model = {"model", "Model", 20, options};
