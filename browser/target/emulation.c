/* What pages are told about the device, the place and the language. */
#include <stdio.h>
#include <string.h>

#include "base/text/str.h"
#include "browser/target/state.h"

static tw_status grant(tw_op *op, tw_context *context, const char *name)
{
    tw_status rc =
        tw_browser_call(op, context, "Browser.setPermission",
                        tw_json("{permission:{name:%s}, setting:'granted', browserContextId:%s}",
                                name, tw_context_cdp_id(context)),
                        NULL);
    if (rc == TW_EFAILED)
        return tw_op_fail(op, TW_EUSAGE,
                          "--permission: the browser knows no \"%s\"; it takes names such as "
                          "notifications, clipboard-read, camera and microphone",
                          name);
    return rc;
}

tw_status tw_emulation_grant(tw_op *op, tw_context *context)
{
    tw_status rc = TW_OK;
    if (tw_config_text(context->config, "geolocation"))
        rc = grant(op, context, "geolocation");
    /* A person's click allows it too. A browser that knows no such permission needs none. */
    if (context != context->browser->default_context || !context->browser->attached)
        tw_browser_post(
            context->browser, NULL, "Browser.setPermission",
            tw_json("{permission:{name:'clipboard-write'}, setting:'granted', browserContextId:%s}",
                    tw_context_cdp_id(context)));
    const cJSON *name;
    cJSON_ArrayForEach(name, tw_config_list(context->config, "permission"))
        if (!rc)
            rc = grant(op, context, name->valuestring);
    return rc;
}

static cJSON *position_of(const char *text)
{
    char first[64];
    size_t comma = strcspn(text, ",");
    snprintf(first, sizeof first, "%.*s", (int)comma, text);
    double latitude = 0, longitude = 0;
    tw_str_number(first, &latitude);
    tw_str_number(text + comma + (text[comma] != '\0'), &longitude);
    return tw_json("{latitude:%f, longitude:%f, accuracy:10}", latitude, longitude);
}

static void post(const tw_attachment *attachment, const char *method, cJSON *params)
{
    tw_browser_post(attachment->context->browser, attachment->id, method, params);
}

static void set_size(const tw_attachment *attachment)
{
    const tw_context *context = attachment->context;
    int width = context->width, height = context->height;
    if (!width && tw_tab_is_borrowed(attachment->tab) &&
        !tw_config_is_set(context->config, "viewport"))
        return;
    if (!width)
        tw_viewport_size(context->config, &width, &height);
    post(attachment, "Emulation.setDeviceMetricsOverride",
         tw_json("{width:%d, height:%d, screenWidth:%d, screenHeight:%d, deviceScaleFactor:%f, "
                 "mobile:false}",
                 width, height, width, height, tw_config_number(context->config, "device-scale")));
}

void tw_context_resize(tw_context *context, int width, int height)
{
    tw_context_lock(context);
    context->width = width;
    context->height = height;
    for (const tw_attachment *at = context->browser->attachments; at; at = at->next)
        if (at->context == context && at->kind == TW_SESSION_TAB)
            set_size(at);
    tw_context_unlock(context);
}

void tw_emulation_apply(const tw_attachment *attachment)
{
    const tw_config *config = attachment->context->config;
    const char *agent = tw_config_text(config, "user-agent");
    const char *locale = tw_config_text(config, "locale");
    const char *zone = tw_config_text(config, "timezone");
    const char *position = tw_config_text(config, "geolocation");
    if (agent || locale)
        post(attachment, "Network.setUserAgentOverride",
             tw_json("{userAgent:%s, acceptLanguage:%s}", agent ? agent : "", locale));
    if (attachment->kind > TW_SESSION_FRAME)
        return;
    post(attachment, "Emulation.setFocusEmulationEnabled", tw_json("{enabled:true}"));
    if (locale)
        post(attachment, "Emulation.setLocaleOverride", tw_json("{locale:%s}", locale));
    if (zone)
        post(attachment, "Emulation.setTimezoneOverride", tw_json("{timezoneId:%s}", zone));
    if (tw_config_flag(config, "touch"))
        post(attachment, "Emulation.setTouchEmulationEnabled",
             tw_json("{enabled:true, maxTouchPoints:5}"));
    if (attachment->kind != TW_SESSION_TAB)
        return;
    if (position)
        post(attachment, "Emulation.setGeolocationOverride", position_of(position));
    set_size(attachment);
}

tw_status tw_emulation_check(tw_op *op, tw_tab *tab)
{
    const char *zone = tw_config_text(tab->context->config, "timezone");
    if (!zone)
        return TW_OK;
    tw_wait wait = {0};
    tw_status rc = tw_tab_call(op, tab, NULL, "Emulation.setTimezoneOverride",
                               tw_json("{timezoneId:%s}", zone), &wait, NULL);
    if (wait.end == TW_END_ERROR)
        return tw_op_fail(op, TW_EUSAGE,
                          "--timezone: the browser knows no \"%s\"; it takes names such as "
                          "Europe/Berlin",
                          zone);
    return rc;
}
