/* A session's life, and the browser that it starts on demand. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/system/file.h"
#include "base/text/encoding.h"
#include "base/text/str.h"
#include "tools/schema/schema.h"
#include "tools/session/internal.h"

enum { MAX_SCHEMA_SIZE = 1 << 20 };

/* Ids sort by the time at which their runs began. */
static char *new_run_id(void)
{
    char random[7];
    struct tm at;
    time_t now = (time_t)(tw_wall_ms() / 1000);
    gmtime_r(&now, &at);
    tw_random_hex(random, sizeof random - 1);
    return tw_format("%04d%02d%02d-%02d%02d%02d-%s", at.tm_year + 1900, at.tm_mon + 1, at.tm_mday,
                     at.tm_hour, at.tm_min, at.tm_sec, random);
}

static void init_locks(tw_shared *shared)
{
    /* An event hook may call back into the library. */
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&shared->event_lock, &recursive);
    pthread_mutexattr_destroy(&recursive);
    pthread_mutex_init(&shared->file_lock, NULL);
    pthread_mutex_init(&shared->pause_lock, NULL);
    tw_cond_init(&shared->unpaused);
}

static tw_status open_shared(tw_op *op, tw_session *session, tw_browser *browser)
{
    tw_shared *shared = session->shared = calloc(1, sizeof *shared);
    if (!shared)
        return tw_op_nomem(op);
    init_locks(shared);
    shared->browser = browser;
    if (!(shared->run_id = new_run_id()) || !(shared->downloads = tw_json("[]")) ||
        !(shared->blocked_hosts = tw_json("[]")) || !(shared->authors = tw_json("{}")))
        return tw_op_nomem(op);
    if (tw_config_flag(session->config, "save-storage-state") &&
        !tw_config_text(session->config, "storage-state"))
        return tw_op_fail(op, TW_EUSAGE,
                          "--save-storage-state needs a FILE, or --storage-state to write back to");
    tw_status rc = tw_workspace_locate(op, session);
    if (!rc)
        rc = tw_meter_new(op, session->config, &shared->meter);
    return rc ? rc : tw_secrets_load(op, &shared->secrets, session->config, &session->decoding);
}

static void free_shared(tw_shared *shared)
{
    if (!shared)
        return;
    if (shared->owns_browser)
        tw_browser_free(shared->browser);
    tw_meter_free(shared->meter);
    tw_secrets_clear(&shared->secrets);
    cJSON_Delete(shared->downloads);
    cJSON_Delete(shared->blocked_hosts);
    cJSON_Delete(shared->authors);
    free(shared->run_id);
    free(shared->workspace);
    free(shared->home);
    pthread_mutex_destroy(&shared->event_lock);
    pthread_mutex_destroy(&shared->file_lock);
    pthread_mutex_destroy(&shared->pause_lock);
    pthread_cond_destroy(&shared->unpaused);
    free(shared);
}

/* A subagent is made on its parent's thread, so the parent's browser is started here, before the
 * two run side by side. */
static tw_status join_parent(tw_op *op, tw_session *session)
{
    tw_context *context;
    session->shared = session->parent->shared;
    return tw_session_context(op, session->parent, &context);
}

tw_status tw_output_schema_read(tw_op *op, const tw_config *config, cJSON **out)
{
    const char *given = tw_config_text(config, "output-schema");
    *out = NULL;
    if (!given)
        return TW_OK;
    if (strlen(given) > MAX_SCHEMA_SIZE)
        return tw_op_fail(op, TW_EUSAGE, "--output-schema is larger than 1 MiB");
    tw_status rc = *given == '{' ? tw_json_parse_text(op, given, out)
                                 : tw_file_read_json(op, given, MAX_SCHEMA_SIZE, out);
    if (!rc)
        rc = tw_schema_check(op, *out);
    return rc && rc != TW_ENOMEM ? tw_op_wrap(op, TW_EUSAGE, "--output-schema") : rc;
}

static tw_status set_up(tw_op *op, tw_session *session, const tw_session_options *options)
{
    session->parent = options->parent;
    session->isolated = options->isolated || options->parent;
    session->writes = options->parent ? options->parent->writes : options->writes;
    if (!(session->config = tw_config_copy(options->config)) ||
        !(session->context_config = tw_config_copy(options->config)))
        return tw_op_nomem(op);
    session->decoding.encoding = tw_config_text(session->config, "encoding");
    session->traits = tw_model_traits_of(tw_llm_choose(session->config).model);
    tw_status rc =
        tw_str_set(op, &session->agent_name, options->agent_name ? options->agent_name : "main");
    if (!rc)
        rc =
            options->parent ? join_parent(op, session) : open_shared(op, session, options->browser);
    if (!rc)
        rc = tw_output_schema_read(op, session->config, &session->output_schema);
    if (!rc)
        rc = tw_approval_init(op, &session->approval, session->config);
    return rc ? rc : tw_session_add_builtins(op, session);
}

tw_status tw_session_new(tw_op *op, const tw_session_options *options, tw_session **out)
{
    tw_session *session = calloc(1, sizeof *session);
    tw_status rc = session ? set_up(op, session, options) : tw_op_nomem(op);
    *out = rc ? NULL : session;
    if (rc)
        tw_session_free(session);
    return rc;
}

void tw_session_free(tw_session *session)
{
    if (!session)
        return;
    tw_page_free(session->page);
    tw_context_free(session->context);
    tw_llm_free(session->provider_llm);
    tw_llm_free(session->hook_llm);
    tw_llm_free(session->extract_llm);
    while (session->listeners)
        tw_session_unlisten(session, session->listeners->listener, session->listeners->user);
    if (!session->parent)
        free_shared(session->shared);
    tw_registry_free(session->registry);
    tw_approval_clear(&session->approval);
    cJSON_Delete(session->output_schema);
    cJSON_Delete(session->last_effect);
    tw_buf_clear(&session->image);
    tw_buf_clear(&session->decoding.warnings);
    tw_config_free(session->config);
    tw_config_free(session->context_config);
    free(session->agent_name);
    free(session);
}

static tw_status open_context(tw_op *op, tw_session *session)
{
    tw_shared *shared = session->shared;
    char *folder = NULL;
    tw_status rc = tw_workspace_download_folder(op, session, &folder);
    if (!rc && !shared->browser) {
        rc = tw_browser_launch(op, session->config, &shared->browser);
        shared->owns_browser = !rc;
    }
    tw_context_options options = {
        .download_folder = folder,
        .isolated = session->isolated,
        .keeps_logs = session->keeps_logs,
        .logins_from = session->parent ? session->parent->context : NULL,
        .writes = session->writes,
    };
    if (!rc)
        rc = tw_context_open(op, shared->browser, session->context_config, &options,
                             &session->context);
    free(folder);
    return rc;
}

tw_status tw_session_context(tw_op *op, tw_session *session, tw_context **out)
{
    tw_status rc = session->context ? TW_OK : open_context(op, session);
    *out = session->context;
    return rc;
}

tw_status tw_session_page(tw_op *op, tw_session *session, tw_page **out)
{
    tw_secrets *secrets = &session->shared->secrets;
    tw_context *context;
    tw_status rc = tw_session_context(op, session, &context);
    if (!rc && !session->page)
        rc = tw_page_new(op, context, session->config,
                         tw_secrets_loaded(secrets) ? tw_mask_filter : NULL, &secrets->mask,
                         &session->page);
    *out = session->page;
    return rc;
}

tw_page *tw_session_started_page(tw_session *session)
{
    return session->page;
}

void tw_session_keep_logs(tw_session *session)
{
    session->keeps_logs = true;
}

void tw_session_name_whole_paths(tw_session *session, bool on)
{
    session->names_whole_paths = on;
}

const tw_config *tw_session_config(const tw_session *session)
{
    return session->config;
}

tw_registry *tw_session_registry(tw_session *session)
{
    return session->registry;
}

tw_decoding *tw_session_decoding(tw_session *session)
{
    return &session->decoding;
}

tw_meter *tw_session_meter(tw_session *session)
{
    return session->shared->meter;
}

const char *tw_session_run_id(const tw_session *session)
{
    return session->shared->run_id;
}

tw_status tw_session_set_run_id(tw_op *op, tw_session *session, const char *run_id)
{
    tw_status rc = tw_str_set(op, &session->shared->run_id, run_id);
    /* A browser that has started already knows where downloads go. */
    return rc || session->context ? rc : tw_workspace_locate(op, session);
}

const char *tw_session_agent_name(const tw_session *session)
{
    return session->agent_name;
}

void tw_session_set_step(tw_session *session, int step)
{
    session->step = step;
}

void tw_session_pause(tw_session *session, bool paused)
{
    pthread_mutex_lock(&session->shared->pause_lock);
    session->paused = paused;
    pthread_cond_broadcast(&session->shared->unpaused);
    pthread_mutex_unlock(&session->shared->pause_lock);
}

static bool is_paused(const tw_session *session)
{
    return session && (session->paused || is_paused(session->parent));
}

tw_status tw_session_await_unpaused(tw_op *op, tw_session *session)
{
    tw_shared *shared = session->shared;
    tw_status rc = tw_op_check(op);
    pthread_mutex_lock(&shared->pause_lock);
    while (!rc && is_paused(session))
        rc = tw_op_wait(op, &shared->unpaused, &shared->pause_lock);
    pthread_mutex_unlock(&shared->pause_lock);
    return rc;
}
