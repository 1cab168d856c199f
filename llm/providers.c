/* A provider is one entry here, and its name in option "provider". */
#include "llm/providers.h"

#include <string.h>

#include "base/text/str.h"
#include "llm/transport/endpoint.h"

static bool is_latest_alias(const char *model)
{
    return tw_str_ends_nocase(model, "-latest");
}

/* bu-latest, bu-qa-1, hyphenated versions such as bu-2-0, and names of the form vendor/model. */
static bool is_on_first_gateway(const char *model)
{
    if (strchr(model, '/') || tw_str_starts(model, "bu-latest") || tw_str_starts(model, "bu-qa-"))
        return true;
    if (!tw_str_starts(model, "bu-"))
        return false;
    const char *major = model + strlen("bu-"), *end = major + strspn(major, "0123456789");
    return end > major && *end == '-' && tw_is_digit(end[1]);
}

static bool is_claude(const char *model)
{
    return tw_model_traits_of(model).is_claude;
}

/* In the order in which their keys are looked for. An entry with `serves` follows its provider's
 * main entry, and takes its place for those models. */
static const tw_provider providers[] = {
    {"openai",
     &tw_wire_chat,
     "https://api.openai.com/v1",
     "OPENAI_BASE_URL",
     {"OPENAI_API_KEY"},
     .default_model = "gpt-6.2-sol",
     .model_prefix = "gpt-",
     .dialect = TW_DIALECT_STRICT,
     .has_responses_api = true},

    {"anthropic",
     &tw_wire_anthropic,
     "https://api.anthropic.com",
     "ANTHROPIC_BASE_URL",
     {"ANTHROPIC_API_KEY"},
     .default_model = "claude-sonnet-5-5",
     .model_prefix = "claude-",
     .first_format = TW_FORMAT_TOOL,
     .passes_cache_control = true},

    {"google",
     &tw_wire_google,
     "https://generativelanguage.googleapis.com",
     "GOOGLE_GEMINI_BASE_URL",
     {"GOOGLE_API_KEY", "GEMINI_API_KEY"},
     "x-goog-api-key",
     .default_model = "gemini-3.8-flash",
     .model_prefix = "gemini-",
     .dialect = TW_DIALECT_GEMINI},
    {"google",
     &tw_wire_google,
     "https://generativelanguage.googleapis.com",
     "GOOGLE_GEMINI_BASE_URL",
     {"GOOGLE_API_KEY", "GEMINI_API_KEY"},
     "x-goog-api-key",
     .serves = is_latest_alias,
     .api_version = "/v1beta",
     .dialect = TW_DIALECT_GEMINI},

    {"azure",
     &tw_wire_chat,
     NULL,
     "AZURE_OPENAI_ENDPOINT",
     {"AZURE_OPENAI_API_KEY"},
     "api-key",
     .default_model = "gpt-6.2-sol",
     .model_prefix = "gpt-",
     .dialect = TW_DIALECT_STRICT,
     .has_responses_api = true,
     .has_deployments = true},

    /* Its own client gets answers through a function tool, and sends no cache settings. */
    {"browser-use",
     &tw_wire_responses,
     "https://api.browser-use.com/api/v4/llm/v1",
     "BROWSER_USE_LLM_URL",
     {"BROWSER_USE_API_KEY"},
     .default_model = "bu-4.0",
     .default_model_at_own_url = "bu-2-0",
     .model_prefix = "bu-",
     .api_version = "/v1",
     .first_format = TW_FORMAT_TOOL,
     .reports_cost = true,
     .never_sends = TW_SEND_CACHE_MARKS | TW_SEND_CACHE_KEY},
    {"browser-use",
     &tw_wire_browser_use,
     "https://llm.api.browser-use.com",
     "BROWSER_USE_LLM_URL",
     {"BROWSER_USE_API_KEY"},
     .serves = is_on_first_gateway,
     .never_sends = TW_SEND_CACHE_MARKS},

    {"openrouter",
     &tw_wire_chat,
     "https://openrouter.ai/api/v1",
     NULL,
     {"OPENROUTER_API_KEY"},
     .default_model = "openai/gpt-6.2-sol",
     .dialect = TW_DIALECT_STRICT,
     .effort_style = TW_EFFORT_OBJECT,
     .reports_cost = true,
     .passes_cache_control = true},

    /* It thinks by default, and then refuses a forced tool. */
    {"deepseek",
     &tw_wire_chat,
     "https://api.deepseek.com/v1",
     NULL,
     {"DEEPSEEK_API_KEY"},
     .default_model = "deepseek-flash",
     .model_prefix = "deepseek-",
     .first_format = TW_FORMAT_TOOL,
     .effort_style = TW_EFFORT_SWITCH,
     .refuses_forced_tool = true},

    {"groq",
     &tw_wire_chat,
     "https://api.groq.com/openai/v1",
     NULL,
     {"GROQ_API_KEY"},
     .default_model = "openai/gpt-oss-120b",
     .dialect = TW_DIALECT_STRICT},

    {"dashscope",
     &tw_wire_chat,
     "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
     NULL,
     {"DASHSCOPE_API_KEY"},
     .default_model = "qwen3.8-max",
     .model_prefix = "qwen",
     .dialect = TW_DIALECT_STRICT,
     .effort_style = TW_EFFORT_FLAG},

    {"ark",
     &tw_wire_chat,
     "https://ark.cn-beijing.volces.com/api/v3",
     NULL,
     {"ARK_API_KEY"},
     .default_model = "doubao-seed-2-1-pro-260915",
     .model_prefix = "doubao-",
     .dialect = TW_DIALECT_STRICT,
     .effort_style = TW_EFFORT_SWITCH},

    /* Only its own key chooses it: AWS's other credentials are usually set for something else. */
    {"bedrock",
     &tw_wire_bedrock,
     NULL,
     "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
     {"AWS_BEARER_TOKEN_BEDROCK"},
     .default_model = "global.anthropic.claude-sonnet-5-5",
     .cloud = &tw_cloud_bedrock,
     .first_format = TW_FORMAT_TOOL,
     .passes_cache_control = true},

    {"vertex", &tw_wire_vertex_gemini, NULL, "GOOGLE_VERTEX_BASE_URL",
     .default_model = "gemini-3.8-flash", .cloud = &tw_cloud_vertex, .dialect = TW_DIALECT_GEMINI},
    {"vertex", &tw_wire_vertex_claude, NULL, "GOOGLE_VERTEX_BASE_URL", .serves = is_claude,
     .cloud = &tw_cloud_vertex, .first_format = TW_FORMAT_TOOL, .passes_cache_control = true},

    {"ollama",
     &tw_wire_ollama,
     "http://127.0.0.1:11434",
     "OLLAMA_HOST",
     {"OLLAMA_API_KEY"},
     .dialect = TW_DIALECT_GRAMMAR,
     .max_default_context = 32768,
     .local = true},

    /* It serves one model, whatever the request calls it. */
    {"llama.cpp",
     &tw_wire_chat,
     "http://127.0.0.1:8080/v1",
     NULL,
     {"LLAMA_API_KEY"},
     .default_model = "default",
     .dialect = TW_DIALECT_GRAMMAR,
     .local = true},

    {"vllm",
     &tw_wire_chat,
     "http://127.0.0.1:8000/v1",
     NULL,
     {"VLLM_API_KEY"},
     .dialect = TW_DIALECT_GRAMMAR,
     .local = true},

    {"lmstudio",
     &tw_wire_chat,
     "http://127.0.0.1:1234/v1",
     NULL,
     {"LM_API_TOKEN"},
     .dialect = TW_DIALECT_GRAMMAR,
     .local = true},
};

const tw_provider tw_embedding_server = {"the embedding server", &tw_wire_chat,
                                         .key_variables = {"EMBEDDING_API_KEY"}, .local = true};

const char *tw_provider_key_variable(const tw_provider *provider)
{
    for (size_t i = 0; i < TW_COUNT(provider->key_variables) && provider->key_variables[i]; i++)
        if (tw_llm_variable(provider->key_variables[i]))
            return provider->key_variables[i];
    return provider->key_variables[0];
}

const char *tw_provider_key(const tw_provider *provider)
{
    return tw_llm_variable(tw_provider_key_variable(provider));
}

static const tw_provider *choose_main_entry(const tw_config *config)
{
    const char *name = tw_config_text(config, "provider");
    const char *model = tw_config_text(config, "model");
    const tw_provider *first = NULL;

    for (const tw_provider *p = providers; p < providers + TW_COUNT(providers); p++) {
        if (tw_str_equal(name, p->name))
            return p;
        if (name || p->local || !tw_provider_key(p))
            continue;
        if (model && p->model_prefix && tw_str_starts_nocase(model, p->model_prefix))
            return p;
        if (!first)
            first = p;
    }
    return first || !tw_config_text(config, "base-url") ? first : &providers[0];
}

const tw_provider *tw_provider_choose(const tw_config *config, const char *model)
{
    const tw_provider *main_entry = choose_main_entry(config);

    if (!main_entry || !model)
        return main_entry;
    for (const tw_provider *p = main_entry + 1; p < providers + TW_COUNT(providers) && p->serves;
         p++)
        if (p->serves(model))
            return p;
    return main_entry;
}

static const char *default_model(const tw_config *config, const tw_provider *provider)
{
    bool is_users_url =
        tw_config_text(config, "base-url") || tw_llm_variable(provider->url_variable);

    return is_users_url && provider->default_model_at_own_url ? provider->default_model_at_own_url
                                                              : provider->default_model;
}

tw_llm_choice tw_llm_choose(const tw_config *config)
{
    const tw_provider *provider = choose_main_entry(config);
    const char *model = tw_config_text(config, "model");

    if (!provider)
        return (tw_llm_choice){.model = model};
    return (tw_llm_choice){provider->name, model ? model : default_model(config, provider),
                           provider->local};
}
