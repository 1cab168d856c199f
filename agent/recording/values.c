#include "agent/recording/values.h"

#include <stdlib.h>
#include <string.h>

#include "agent/section.h"
#include "base/text/utf8.h"
#include "browser/locate/locate.h"
#include "flow/script/script.h"

enum { READING_MS = 2000, QUOTED_CHARACTERS = 60 };

tw_status tw_recording_drop_unseen(tw_op *op, cJSON *vars, const char *task, const char *url)
{
    cJSON *seen = tw_json("{}");
    tw_buf text = {0};
    tw_parameterise_words(&text, task, vars, seen);
    tw_parameterise(&text, url ? url : "", true, vars, seen);
    for (cJSON *each = vars->child, *next; each; each = next) {
        next = each->next;
        if (!tw_json_get(seen, each->string) &&
            !(*each->valuestring && strstr(task, each->valuestring)))
            cJSON_Delete(cJSON_DetachItemViaPointer(vars, each));
    }
    tw_status rc = seen ? tw_buf_check(op, &text) : tw_op_nomem(op);
    cJSON_Delete(seen);
    tw_buf_clear(&text);
    return rc;
}

/* The start of each value is enough to tell it in the task. */
static void write_variables(tw_buf *out, const cJSON *vars)
{
    const cJSON *variable;
    tw_buf list = {0}, value = {0};
    cJSON_ArrayForEach(variable, vars) {
        tw_buf_truncate(&value, 0);
        tw_utf8_shorten(&value, variable->valuestring, QUOTED_CHARACTERS);
        tw_buf_printf(&list, "%svars.%s = ", list.size ? ", " : "", variable->string);
        tw_json_write_string(&list, tw_buf_text(&value));
    }
    tw_harness_write_inline(out, tw_buf_text(&list));
    out->failed |= list.failed || value.failed;
    tw_buf_clear(&list);
    tw_buf_clear(&value);
}

tw_status tw_recording_ask_judged(tw_op *op, tw_registry *registry)
{
    const tw_action *entry;
    size_t position = 0;
    while ((entry = tw_registry_at(registry, position)) && !entry->traits.ends_run)
        position++;
    if (!entry || tw_json_at(entry->schema, "properties.judged"))
        return TW_OK;
    tw_action done = *entry;
    cJSON *schema = tw_json("%j", entry->schema);
    tw_status rc =
        schema ? tw_json_set(op, tw_json_get(schema, "properties"), "judged",
                             tw_json("{type:'string', enum:['route', 'answer'], description:%s}",
                                     "route: what you did took your judgement of what you read, as "
                                     "in \"order it if it is in stock\" or \"delete the spam\", "
                                     "and no rule in a script settles it for all data. answer: "
                                     "you, not a script, worked the answer out. Else leave it out"))
               : tw_op_nomem(op);
    done.parameters = NULL;
    done.schema = schema;
    if (!rc)
        rc = tw_registry_add(op, registry, &done);
    cJSON_Delete(schema);
    return rc;
}

tw_status tw_recording_brief(tw_op *op, tw_agent *agent, const tw_recorder *recorder,
                             const char *task)
{
    const tw_config *config = tw_harness_config(agent);
    tw_prompt_section section = {TW_SLOT_TOOLS, "recording", "--save-flow or --reuse", ""};
    tw_scripts *scripts = tw_agent_feature(agent, "scripts");
    tw_llm_choice choice = tw_llm_choose(config);
    /* A model that is tuned on other prompts writes no scripts. */
    if (!recorder || tw_prompt_is_tuned(config, choice.provider, choice.model)) {
        tw_status rc = scripts ? tw_scripts_record(op, scripts, NULL) : TW_OK;
        return rc ? rc : tw_agent_set_section(op, agent, &section);
    }
    tw_buf list = {0};
    cJSON *vars = tw_json("%j", tw_recorder_vars(recorder));
    tw_status rc =
        vars ? tw_recording_drop_unseen(op, vars, task ? task : "", tw_config_text(config, "url"))
             : tw_op_nomem(op);
    write_variables(&list, vars);
    if (!rc)
        rc = tw_recording_ask_judged(op, tw_session_registry(tw_agent_session(agent)));
    if (!rc && scripts)
        rc = tw_scripts_record(op, scripts, vars);
    if (!rc && !(rc = tw_buf_check(op, &list)))
        rc = tw_harness_set_section(op, agent, section, tw_json("{vars:%s}", tw_buf_text(&list)));
    cJSON_Delete(vars);
    tw_buf_clear(&list);
    return rc;
}

void tw_recording_see_page(tw_op *op, tw_agent *agent, tw_recorder *recorder)
{
    tw_page *page = tw_session_started_page(tw_agent_session(agent));
    tw_scripts *scripts = tw_agent_feature(agent, "scripts");
    cJSON *values = NULL;
    tw_op reading;
    tw_op_init(&reading, op, READING_MS);
    if (scripts)
        tw_scripts_set_start(&reading, scripts, tw_recorder_start_url(recorder));
    if (page && !tw_locate_labelled(&reading, page, &values))
        tw_recorder_see(&reading, recorder, values);
    else
        cJSON_Delete(values);
}
