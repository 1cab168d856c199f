#include "agent/section.h"

#include <stdio.h>

#include "base/text/str.h"
#include "prompts/template.h"

const tw_config *tw_harness_config(tw_agent *agent)
{
    return tw_session_config(tw_agent_session(agent));
}

tw_status tw_harness_set_section(tw_op *op, tw_agent *agent, tw_prompt_section section,
                                 cJSON *values)
{
    tw_session *session = tw_agent_session(agent);
    tw_buf text = {0};
    char path[64];
    const tw_action *action;
    tw_status rc = values ? tw_session_mask_json(op, session, values) : tw_op_nomem(op);

    for (size_t i = 0; !rc && (action = tw_registry_at(tw_session_registry(session), i)); i++)
        if (!tw_json_get(values, action->name))
            rc = tw_json_set(op, values, action->name, tw_json("true"));
    snprintf(path, sizeof path, "harness/%s", section.name);
    tw_template_render_section(&text, path, values);
    section.text = tw_buf_text(&text);
    if (!rc && !(rc = tw_buf_check(op, &text)))
        rc = tw_agent_set_section(op, agent, &section);
    tw_buf_clear(&text);
    cJSON_Delete(values);
    return rc;
}

void tw_harness_write_inline(tw_buf *out, const char *text)
{
    bool begun = false, gap = false;
    for (; *text; text++) {
        if ((unsigned char)*text <= ' ') {
            gap = begun;
            continue;
        }
        if (gap)
            tw_buf_putc(out, ' ');
        if (*text == '<')
            tw_buf_puts(out, "&lt;");
        else
            tw_buf_putc(out, *text);
        begun = true;
        gap = false;
    }
}
