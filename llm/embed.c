#include <stdlib.h>

#include "llm/client.h"
#include "llm/providers.h"

tw_status tw_llm_new_embedder(tw_op *op, const tw_config *config, tw_llm **out)
{
    if (!(*out = calloc(1, sizeof **out)))
        return tw_op_nomem(op);
    (*out)->config = config;
    return TW_OK;
}

/* A server of its own gets neither the provider's key nor the user's headers. */
static tw_status open_endpoint(tw_op *op, const tw_config *config, tw_endpoint *endpoint)
{
    const char *url = tw_config_text(config, "embedding-url");
    const tw_provider *provider = tw_provider_choose(config, NULL);
    tw_status rc;

    if (url)
        rc = tw_endpoint_open(op, config, &tw_embedding_server, url, NULL, endpoint);
    else if (provider && provider->wire->embed_path)
        rc = tw_endpoint_open(op, config, provider, tw_config_text(config, "base-url"),
                              "model-header", endpoint);
    else
        rc = tw_op_fail(op, TW_EUSAGE, "%s has no embeddings: name a server with --embedding-url",
                        provider ? provider->name : "no provider is set up, so --embedding-model");
    if (rc)
        tw_endpoint_close(endpoint);
    return rc;
}

static bool is_object(const cJSON *body)
{
    return cJSON_IsObject(body);
}

static tw_status read_vector(tw_op *op, const cJSON *values, float **vector, size_t *size)
{
    size_t count = cJSON_IsArray(values) ? (size_t)cJSON_GetArraySize(values) : 0;
    const cJSON *value;

    if (!count)
        return tw_op_fail(op, TW_EMODEL, "the reply holds no embedding");
    cJSON_ArrayForEach(value, values)
        if (!cJSON_IsNumber(value) || value->valuedouble < -1e30 || value->valuedouble > 1e30)
            return tw_op_fail(op, TW_EMODEL, "the embedding is not a list of numbers");
    if (!(*vector = calloc(count, sizeof **vector)))
        return tw_op_nomem(op);
    cJSON_ArrayForEach(value, values)
        (*vector)[(*size)++] = (float)value->valuedouble;
    return TW_OK;
}

tw_status tw_llm_embed(tw_op *op, tw_llm *llm, const char *text, float **vector, size_t *size)
{
    const char *model = tw_config_text(llm->config, "embedding-model");
    tw_status rc;

    *vector = NULL;
    *size = 0;
    if (!model)
        return tw_op_fail(op, TW_EUSAGE,
                          "no embedding model is set: name one with --embedding-model");
    if (!llm->embeddings.http && (rc = open_endpoint(op, llm->config, &llm->embeddings)))
        return rc;

    const tw_wire *wire = llm->embeddings.provider->wire;
    cJSON *request = wire->write_embed(model, text), *reply = NULL;
    tw_buf body = {.failed = !request};
    tw_fault fault = {0};
    tw_exchange exchange = {&llm->embeddings,
                            wire->embed_path,
                            model,
                            &body,
                            tw_config_integer(llm->config, "model-timeout"),
                            is_object,
                            &llm->options};

    tw_json_write(&body, request);
    if (!(rc = tw_exchange_run(op, &exchange, &reply, &fault)))
        rc = read_vector(op, tw_json_at(reply, wire->vector_at), vector, size);
    tw_fault_clear(&fault);
    tw_buf_clear(&body);
    cJSON_Delete(request);
    cJSON_Delete(reply);
    return rc;
}
