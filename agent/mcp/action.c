#include "agent/mcp/action.h"

#include "agent/section.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "base/text/utf8.h"
#include "tools/schema/schema.h"

enum { CALL_MS = 120000, MAX_DESCRIPTION_CHARACTERS = 1000 };

static bool take_image(const cJSON *block, tw_outcome *outcome)
{
    static const char *const types[] = {"image/png", "image/jpeg", "image/gif", "image/webp"};
    for (size_t i = 0; i < TW_COUNT(types) && !outcome->image_type; i++) {
        if (!tw_json_is(block, "mimeType", types[i]))
            continue;
        if (tw_base64_decode(&outcome->image, tw_json_string(block, "data", ""))) {
            outcome->image_type = types[i];
            return true;
        }
        tw_buf_clear(&outcome->image);
    }
    return false;
}

static void add_block(const cJSON *block, tw_outcome *outcome)
{
    tw_buf *out = &outcome->content;
    const cJSON *resource =
        tw_json_is(block, "type", "resource") ? tw_json_get(block, "resource") : block;
    const char *text = tw_json_string(resource, "text", tw_json_string(resource, "uri", NULL));
    tw_buf_puts(out, out->size ? "\n" : "");
    if (text)
        tw_buf_puts(out, text);
    else if (take_image(block, outcome))
        tw_buf_puts(out, "(an image)");
    else
        tw_buf_printf(out, "(%.20s content that cannot be shown)",
                      tw_json_string(block, "type", "some"));
}

/* Whether the block's text is this value, as it is or as JSON. */
static bool block_says(const cJSON *block, const cJSON *value)
{
    const char *text = tw_json_string(block, "text", "");
    cJSON *parsed;
    tw_json_parse_text(&(tw_op){0}, text, &parsed);
    bool same =
        tw_str_equal(text, cJSON_GetStringValue(value)) || cJSON_Compare(parsed, value, true);
    cJSON_Delete(parsed);
    return same;
}

/* Servers are asked to repeat structured content as text. Some wrap a plain value in {"result":
 * ...} and give a list as one block for each item. */
static bool blocks_repeat(const cJSON *blocks, const cJSON *structured)
{
    const cJSON *inner =
        cJSON_GetArraySize(structured) == 1 ? tw_json_get(structured, "result") : NULL;
    const cJSON *item = inner && cJSON_IsArray(inner) ? inner->child : NULL, *block;
    cJSON_ArrayForEach(block, blocks) {
        if (block_says(block, structured) || block_says(block, inner))
            return true;
        if (item && block_says(block, item) && !(item = item->next))
            return true;
    }
    return false;
}

static tw_status call_tool(tw_op *op, tw_session *session, const cJSON *args, void *user,
                           tw_outcome *outcome)
{
    const tw_outside_tool *tool = user;
    cJSON *arguments, *result = NULL;
    tw_status rc =
        tw_schema_omit_nulls(op, tw_json_get(tool->definition, "inputSchema"), args, &arguments);
    if (rc)
        return rc;
    rc = tw_mcp_call(op, tool->client, tool->definition, arguments, &result);
    cJSON_Delete(arguments);
    if (rc == TW_EIO || rc == TW_ETIMEOUT || rc == TW_ELIMIT)
        rc = tw_op_wrap(op, rc, "it may have taken effect, so check before you repeat it");
    /* The whole reply is masked before a failure's message is cut. */
    if (!rc)
        rc = tw_session_mask_json(op, session, result);
    const cJSON *blocks = tw_json_get(result, "content"), *block;
    cJSON_ArrayForEach(block, blocks)
        add_block(block, outcome);
    const cJSON *structured = tw_json_get(result, "structuredContent");
    if (structured && !cJSON_IsNull(structured) && !blocks_repeat(blocks, structured)) {
        tw_buf_puts(&outcome->content, outcome->content.size ? "\n" : "");
        tw_json_write(&outcome->content, structured);
    }
    if (!rc && tw_json_bool(result, "isError", false))
        rc = tw_op_fail(op, TW_EFAILED, "the tool failed: %s", tw_buf_text(&outcome->content));
    if (rc)
        tw_buf_clear(&outcome->content);
    else
        tw_buf_puts(&outcome->text, outcome->content.size ? "The tool answered."
                                                          : "The tool answered with nothing.");
    cJSON_Delete(result);
    return rc;
}

tw_status tw_outside_tool_register(tw_op *op, tw_session *session, tw_outside_tool *tool)
{
    tw_buf shortened = {0}, description = {0};
    cJSON *definition = tw_json("%j", tool->definition);
    tw_status rc = definition ? tw_session_mask_json(op, session, definition) : tw_op_nomem(op);
    tw_utf8_shorten(&shortened, tw_json_string(definition, "description", ""),
                    MAX_DESCRIPTION_CHARACTERS);
    tw_buf_puts(&description, "(outside tool) ");
    tw_harness_write_inline(&description, tw_buf_text(&shortened));
    const tw_action action = {.name = tool->name,
                              .description = description.data,
                              .schema = tw_json_get(definition, "inputSchema"),
                              .traits.reach = TW_REACH_OUTSIDE,
                              .ignores_page = true,
                              .timeout_ms = CALL_MS,
                              .handler = call_tool,
                              .user = tool};
    if (!rc && !(rc = tw_buf_check(op, &description)))
        rc = tw_registry_add(op, tw_session_registry(session), &action);
    cJSON_Delete(definition);
    tw_buf_clear(&description);
    tw_buf_clear(&shortened);
    return rc;
}
