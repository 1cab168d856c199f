/* Skills: a catalogue in the prompt, and actions that read one or run one of its flows. */
#include <stdlib.h>
#include <string.h>

#include "agent/section.h"
#include "agent/skills/library.h"
#include "base/system/file.h"
#include "base/text/str.h"
#include "flow/flow.h"

typedef struct {
    tw_skill_library library;
    char *unanswered; /* a question at which a flow stopped */
    bool in_flow;
} skills;

static tw_status find_skill(tw_op *op, const skills *self, const cJSON *args, const cJSON **skill)
{
    *skill = tw_skill_find(&self->library, tw_json_string(args, "name", ""));
    return *skill ? TW_OK
                  : tw_op_fail(op, TW_EFAILED, "there is no skill \"%s\" in the catalogue",
                               tw_json_string(args, "name", ""));
}

static tw_status load_flow(tw_op *op, tw_session *session, const cJSON *skill, const char *name,
                           tw_flow **flow)
{
    const char *folder = tw_json_string(skill, "folder", "");
    const cJSON *entry;
    cJSON_ArrayForEach(entry, tw_json_get(skill, "flows")) {
        if (tw_str_equal(entry->string, name) ||
            tw_str_equal(tw_path_name(entry->valuestring), tw_path_name(name)))
            break;
    }
    if (!entry)
        return tw_op_fail(op, TW_EFAILED, "the skill %s has no flow \"%s\"",
                          tw_json_string(skill, "name", ""), name);
    char *path = tw_path_join(folder, entry->valuestring);
    tw_status rc = path ? tw_flow_load(op, session, path, folder, flow) : tw_op_nomem(op);
    free(path);
    return rc;
}

static void describe_vars(const tw_flow *flow, tw_buf *out)
{
    const cJSON *var;
    cJSON_ArrayForEach(var, tw_flow_vars(flow)) {
        tw_buf_printf(out, "%s%s", var == tw_flow_vars(flow)->child ? ", vars: " : ", ",
                      var->string);
        if (cJSON_IsNull(var))
            continue;
        tw_buf_putc(out, '=');
        tw_json_write(out, var);
    }
}

static tw_status describe_flows(tw_op *op, tw_session *session, const cJSON *skill, tw_buf *out)
{
    const cJSON *entry;
    if (!tw_registry_find(tw_session_registry(session), "run_flow"))
        return TW_OK;
    cJSON_ArrayForEach(entry, tw_json_get(skill, "flows")) {
        tw_flow *flow = NULL;
        tw_status rc = load_flow(op, session, skill, entry->string, &flow);
        if (rc == TW_ENOMEM)
            return rc;
        tw_buf_printf(out, "\nFlow for run_flow: %s", entry->string);
        if (rc)
            tw_buf_printf(out, ", which is broken: %s", tw_op_message(op));
        else
            describe_vars(flow, out);
        tw_flow_free(flow);
    }
    return TW_OK;
}

static tw_status read_skill(tw_op *op, tw_session *session, const cJSON *args, void *user,
                            tw_outcome *outcome)
{
    const char *file = tw_json_string(args, "file", NULL);
    const cJSON *skill;
    char *text = NULL;
    tw_status rc;
    if ((rc = find_skill(op, user, args, &skill)) ||
        (rc = tw_skill_read(op, skill, file, tw_session_decoding(session), &text)))
        return rc;
    bool is_own = tw_str_blank(file) || tw_str_equal_nocase(file, "SKILL.md");
    tw_buf_printf(&outcome->text, "Read %s of the skill %s.", is_own ? "SKILL.md" : file,
                  tw_json_string(skill, "name", ""));
    tw_buf_puts(&outcome->content, text);
    free(text);
    return is_own ? describe_flows(op, session, skill, &outcome->content) : TW_OK;
}

static tw_status parse_vars(tw_op *op, const cJSON *list, cJSON *vars)
{
    const cJSON *item;
    cJSON_ArrayForEach(item, list) {
        const char *equals = strchr(item->valuestring, '=');
        if (!equals)
            return tw_op_fail(op, TW_EFAILED, "each of vars must read name=value, not \"%s\"",
                              item->valuestring);
        char *name = strndup(item->valuestring, (size_t)(equals - item->valuestring));
        tw_status rc = name ? tw_json_set(op, vars, tw_str_trim(name), tw_json("%s", equals + 1))
                            : tw_op_nomem(op);
        free(name);
        if (rc)
            return rc;
    }
    return TW_OK;
}

static tw_status report_flow(tw_op *op, skills *self, tw_status rc, const cJSON *result,
                             tw_outcome *outcome)
{
    if (rc == TW_EWAITING &&
        tw_str_set(op, &self->unanswered, tw_json_string(result, "question", NULL)))
        return TW_ENOMEM;
    if (rc)
        return rc;
    if (!tw_json_bool(result, "success", false))
        return tw_op_fail(op, TW_EFAILED, "%s", tw_json_string(result, "text", "the flow failed"));
    tw_buf_puts(&outcome->text, "The flow ran to its end.");
    tw_buf_puts(&outcome->content, tw_json_string(result, "text", ""));
    return TW_OK;
}

static tw_status run_flow(tw_op *op, tw_session *session, const cJSON *args, void *user,
                          tw_outcome *outcome)
{
    skills *self = user;
    if (self->in_flow)
        return tw_op_fail(op, TW_EFAILED, "a flow cannot use run_flow; it can use `include`");
    const cJSON *skill;
    tw_flow *flow = NULL;
    cJSON *vars = cJSON_CreateObject(), *result = NULL;
    tw_status rc = vars ? find_skill(op, self, args, &skill) : tw_op_nomem(op);
    if (rc || (rc = parse_vars(op, tw_json_get(args, "vars"), vars)) ||
        (rc = load_flow(op, session, skill, tw_json_string(args, "flow", ""), &flow)))
        goto done;
    self->in_flow = true;
    rc = tw_flow_run(op, flow, session, &(tw_flow_options){.vars = vars, .nested = true}, &result);
    self->in_flow = false;
    rc = report_flow(op, self, rc, result, outcome);
done:
    cJSON_Delete(result);
    cJSON_Delete(vars);
    tw_flow_free(flow);
    return rc;
}

enum { READ_SKILL, RUN_FLOW };

static const tw_action actions[] = {
    [READ_SKILL] =
        {
            .name = "read_skill",
            .description = "Load a skill's instructions, or one of its files.",
            .parameters =
                (const tw_param[]){
                    {.name = "name", .type = TW_PARAM_STRING, .required = true},
                    {.name = "file",
                     .type = TW_PARAM_STRING,
                     .description = "Relative to the skill."},
                    {0},
                },
            .ignores_page = true,
            .traits = {.reach = TW_REACH_LOOKS,
                       .reads_file = true,
                       .instructs = true,
                       .recording = TW_RECORD_NOTHING},
            .handler = read_skill,
        },
    [RUN_FLOW] =
        {
            .name = "run_flow",
            .description = "Run a skill's recorded steps in the browser.",
            .parameters =
                (const tw_param[]){
                    {.name = "name",
                     .type = TW_PARAM_STRING,
                     .required = true,
                     .description = "The skill."},
                    {.name = "flow", .type = TW_PARAM_STRING, .required = true},
                    {.name = "vars",
                     .type = TW_PARAM_STRINGS,
                     .fallback = "[]",
                     .description = "Each as name=value."},
                    {0},
                },
            .terminates_sequence = true,
            .takes_placeholders = true, /* the flow's own steps are guarded when they type one */
            .traits = {.reach = TW_REACH_PAGE, .recording = TW_RECORD_INNER},
            .handler = run_flow,
        },
    {0},
};

static tw_status add_actions(tw_op *op, tw_registry *registry, skills *self)
{
    tw_action action = actions[READ_SKILL];
    const cJSON *skill;
    action.user = self;
    tw_status rc = tw_registry_add(op, registry, &action);
    cJSON_ArrayForEach(skill, self->library.skills) {
        if (rc || !cJSON_GetArraySize(tw_json_get(skill, "flows")))
            continue;
        action = actions[RUN_FLOW];
        action.user = self;
        return tw_registry_add(op, registry, &action);
    }
    return rc;
}

static tw_status set_catalogue(tw_op *op, tw_agent *agent, const skills *self)
{
    const tw_config *config = tw_harness_config(agent);
    tw_buf catalogue = {0}, named = {0};
    const cJSON *name;
    tw_prompt_section section = {
        /* A subagent's prompt is minimal, which keeps only what goes with its tools. */
        .slot = tw_agent_is_subagent(agent) ? TW_SLOT_TOOLS : TW_SLOT_SKILLS,
        .name = "skills",
        .source = tw_config_list(config, "skills") ? "--skills" : "the home's skills/",
        .cut_chars = tw_skill_write_catalogue(&self->library, &catalogue),
    };
    /* What the user asked for is the top task's to do, and not each part's. */
    const cJSON *asked = tw_agent_is_subagent(agent) ? NULL : tw_config_list(config, "skill");
    cJSON_ArrayForEach(name, asked)
        tw_buf_printf(&named, "%s%s", named.size ? ", " : "", name->valuestring);
    cJSON *values =
        catalogue.failed || named.failed
            ? NULL
            : tw_json("{catalogue:%s, named:%s}", tw_buf_text(&catalogue), tw_buf_text(&named));
    tw_buf_clear(&catalogue);
    tw_buf_clear(&named);
    return tw_harness_set_section(op, agent, section, values);
}

static void free_skills(void *state)
{
    skills *self = state;
    tw_skill_library_clear(&self->library);
    free(self->unanswered);
    free(self);
}

static tw_status copy_library(tw_op *op, const skills *from, tw_skill_library *out)
{
    *out = (tw_skill_library){tw_json("%j", from->library.skills), tw_json("[]")};
    return out->skills && out->warnings ? TW_OK : tw_op_nomem(op);
}

static tw_status attach(tw_op *op, tw_agent *agent, void **state)
{
    const tw_config *config = tw_harness_config(agent);
    tw_agent *parent = tw_agent_parent(agent);
    const skills *parents = parent ? tw_agent_feature(parent, "skills") : NULL;
    if (!parents && tw_prompt_extent_of(config) != TW_PROMPT_FULL)
        return tw_config_list(config, "skill") && !parent
                   ? tw_op_fail(op, TW_EUSAGE, "--skill needs --prompt-mode full")
                   : TW_OK;
    skills *self = calloc(1, sizeof *self);
    if (!self)
        return tw_op_nomem(op);
    tw_status rc =
        parents ? copy_library(op, parents, &self->library)
                : tw_skill_library_load(op, config, tw_session_decoding(tw_agent_session(agent)),
                                        &self->library);
    if (!rc && self->library.skills->child)
        rc = add_actions(op, tw_session_registry(tw_agent_session(agent)), self);
    if (rc || !(self->library.skills->child || self->library.warnings->child))
        free_skills(self);
    else
        *state = self;
    return rc;
}

static tw_status prepare(tw_op *op, tw_agent *agent, void *state, const char *task)
{
    (void)task;
    skills *self = state;
    tw_session *session = tw_agent_session(agent);
    tw_status rc = TW_OK;
    cJSON *warning;
    while (!rc && (warning = cJSON_DetachItemFromArray(self->library.warnings, 0)))
        rc = tw_session_emit(op, session, "notice", tw_json("{kind:'warning', text:%o}", warning));
    if (rc || !tw_registry_find(tw_session_registry(session), "read_skill"))
        return rc;
    return set_catalogue(op, agent, self);
}

static tw_status finish(tw_op *op, tw_agent *agent, void *state, cJSON *result)
{
    (void)agent;
    skills *self = state;
    tw_status rc = TW_OK;
    if (self->unanswered)
        rc = tw_json_set(op, result, "question", tw_json("%s", self->unanswered));
    free(self->unanswered);
    self->unanswered = NULL;
    return rc;
}

const tw_feature tw_feature_skills = {.name = "skills",
                                      .actions = actions,
                                      .attach = attach,
                                      .prepare = prepare,
                                      .finish = finish,
                                      .free = free_skills};
