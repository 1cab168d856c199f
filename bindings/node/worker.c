#include "worker.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

typedef struct callback {
    worker *owner;
    uint32_t number;
    bool is_action;
    struct callback *next;
} callback;

/* Lives on the stack of the thread that waits for its answer. */
typedef struct request {
    uint32_t id;
    bool answered;
    tw_status status;
    char *answer;
    struct request *next;
} request;

struct worker {
    worker_listener listener;
    void *user;
    pthread_t thread;
    tw_config *config;
    tw_browser *browser;
    callback *callbacks;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    tw_agent *agent;
    tw_op *op; /* of the outermost job, from its submission to its end */
    worker_job job;
    bool has_job, cancelled, stopping;
    request *requests;
    uint32_t last_request;
};

static tw_status on_callback(tw_op *op, void *user, const char *text, tw_answer *answer);

static tw_status open_agent(worker *self, tw_op *op, const worker *browser)
{
    tw_agent *agent = NULL;
    tw_status rc = tw_agent_new(op, browser ? browser->browser : NULL, self->config, &agent);

    pthread_mutex_lock(&self->lock);
    self->agent = agent;
    pthread_mutex_unlock(&self->lock);
    return rc;
}

static tw_status add_callback(worker *self, tw_op *op, const worker_job *job)
{
    callback *added = malloc(sizeof *added);

    if (!added)
        return TW_ENOMEM;
    *added = (callback){self, job->callback, job->verb == VERB_ADD_ACTION, self->callbacks};
    self->callbacks = added;
    return added->is_action
               ? tw_agent_add_action(op, self->agent, job->text[0], on_callback, added)
               : tw_agent_set_hook(self->agent, (tw_hook)job->callback, on_callback, added);
}

/* Called with the lock. Fails the requests that wait, and those to come until the next job. */
static void refuse_requests(worker *self)
{
    self->cancelled = true;
    for (request *each = self->requests; each; each = each->next)
        each->answered = true;
    pthread_cond_broadcast(&self->changed);
}

static void close_handles(worker *self)
{
    pthread_mutex_lock(&self->lock);
    tw_agent *agent = self->agent;
    self->agent = NULL;
    refuse_requests(self);
    pthread_mutex_unlock(&self->lock);
    tw_agent_free(agent);
    tw_browser_free(self->browser);
    self->browser = NULL;
}

static tw_status perform(worker *self, tw_op *op, const worker_job *job, tw_result **result,
                         char **output)
{
    switch (job->verb) {
    case VERB_LOAD:
        return tw_config_load(self->config, job->text[0]);
    case VERB_LAUNCH:
        return tw_browser_launch(op, self->config, &self->browser);
    case VERB_OPEN:
        return open_agent(self, op, job->browser);
    case VERB_ADD_HOOK:
    case VERB_ADD_ACTION:
        return add_callback(self, op, job);
    case VERB_RUN:
        return tw_agent_run_with(op, self->agent, job->text[0], job->text[1], result);
    case VERB_START:
        return tw_agent_start_with(op, self->agent, job->text[0], job->text[1]);
    case VERB_ACT_IN_WORDS:
        return tw_agent_act_in_words(op, self->agent, job->text[0], job->text[1], result);
    case VERB_STEP:
        return tw_agent_step(op, self->agent, result);
    case VERB_RESUME:
        return tw_agent_resume(op, self->agent, job->text[0], job->text[1], result);
    case VERB_REPLAY:
        return tw_agent_replay(op, self->agent, job->text[0], result);
    case VERB_OBSERVE:
        return tw_agent_observe(op, self->agent, output);
    case VERB_ACT:
        return tw_agent_act(op, self->agent, job->text[0], output);
    case VERB_CALL:
        return tw_agent_call(op, self->agent, job->text[0], job->text[1], output);
    case VERB_READ:
        return tw_agent_read(op, self->agent, job->text[0], job->text[1], output);
    case VERB_CDP:
        return tw_agent_cdp(op, self->agent, job->text[0], job->text[1], output);
    case VERB_HISTORY:
        return tw_agent_history(op, self->agent, output);
    case VERB_CLOSE:
        close_handles(self);
        return TW_OK;
    }
    return TW_EUSAGE;
}

/* Called with the lock, which it lets go of meanwhile. action_op is NULL for an outermost job. */
static void run_job(worker *self, tw_op *action_op)
{
    worker_job job = self->job;
    tw_op *op = action_op ? action_op : self->op;
    tw_result *result = NULL;
    char *output = NULL;

    self->has_job = false;
    pthread_mutex_unlock(&self->lock);
    worker_message end = {.status = perform(self, op, &job, &result, &output)};
    end.text = result ? tw_result_json(result) : output;
    end.error = job.verb == VERB_LOAD ? tw_config_message(self->config) : tw_op_message(op);
    if (!action_op) {
        /* Before the end is told, since the next job may follow at once. */
        pthread_mutex_lock(&self->lock);
        self->op = NULL;
        pthread_mutex_unlock(&self->lock);
    }
    self->listener(self->user, &end);

    tw_op_free(action_op ? NULL : op);
    tw_result_free(result);
    tw_string_free(output);
    free(job.text[0]);
    free(job.text[1]);
    pthread_mutex_lock(&self->lock);
}

/* Called with the lock. An action's thread runs the calls that the action makes. */
static void await_answer(worker *self, request *mine, tw_op *action_op)
{
    request **link = &self->requests;

    mine->next = self->requests;
    self->requests = mine;
    for (;;) {
        if (action_op && self->has_job)
            run_job(self, action_op);
        else if (mine->answered)
            break;
        else
            pthread_cond_wait(&self->changed, &self->lock);
    }
    while (*link != mine)
        link = &(*link)->next;
    *link = mine->next;
}

static tw_status on_callback(tw_op *op, void *user, const char *text, tw_answer *answer)
{
    const callback *called = user;
    worker *self = called->owner;
    request mine = {.status = TW_ECANCELLED};

    pthread_mutex_lock(&self->lock);
    if (!self->cancelled) {
        mine.id = self->last_request = self->last_request % UINT32_MAX + 1;
        worker_message message = {.request = mine.id, .callback = called->number, .text = text};
        if (self->listener(self->user, &message))
            await_answer(self, &mine,
                         called->is_action || called->number == TW_HOOK_STEP ? op : NULL);
        else
            mine.status = TW_ENOMEM;
    }
    pthread_mutex_unlock(&self->lock);
    tw_status rc = tw_answer_set(answer, mine.answer ? mine.answer : "");
    free(mine.answer);
    return rc ? rc : mine.status;
}

static void *serve(void *argument)
{
    worker *self = argument;

    pthread_mutex_lock(&self->lock);
    while (self->has_job || !self->stopping) {
        if (self->has_job)
            run_job(self, NULL);
        else
            pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    close_handles(self);
    return NULL;
}

static void release(worker *self)
{
    while (self->callbacks) {
        callback *next = self->callbacks->next;
        free(self->callbacks);
        self->callbacks = next;
    }
    tw_config_free(self->config);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

worker *worker_start(tw_config *config, worker_listener listener, void *user)
{
    worker *self = malloc(sizeof *self);
    sigset_t all, before;

    if (!self) {
        tw_config_free(config);
        return NULL;
    }
    *self = (worker){.listener = listener, .user = user, .config = config};
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 8 << 20); /* as on Linux; macOS would give 512 KiB */
    int failed = pthread_create(&self->thread, &attributes, serve, self);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!failed)
        return self;
    release(self);
    return NULL;
}

bool worker_submit(worker *self, worker_job job)
{
    pthread_mutex_lock(&self->lock);
    if (!self->op) {
        self->op = tw_op_new(0);
        self->cancelled = false;
    }
    bool accepted = self->op && !self->has_job;
    if (accepted) {
        self->job = job;
        self->has_job = true;
        pthread_cond_broadcast(&self->changed);
    } else {
        free(job.text[0]);
        free(job.text[1]);
    }
    pthread_mutex_unlock(&self->lock);
    return accepted;
}

void worker_answer(worker *self, uint32_t id, tw_status status, char *text)
{
    pthread_mutex_lock(&self->lock);
    request *asked = self->requests;
    while (asked && asked->id != id)
        asked = asked->next;
    if (asked && !asked->answered) {
        asked->answered = true;
        asked->status = status;
        asked->answer = text;
        pthread_cond_broadcast(&self->changed);
    } else {
        free(text);
    }
    pthread_mutex_unlock(&self->lock);
}

void worker_cancel(worker *self)
{
    pthread_mutex_lock(&self->lock);
    if (self->op)
        tw_op_cancel(self->op);
    refuse_requests(self);
    pthread_mutex_unlock(&self->lock);
}

tw_agent *worker_agent(worker *self)
{
    pthread_mutex_lock(&self->lock);
    tw_agent *agent = self->agent;
    pthread_mutex_unlock(&self->lock);
    return agent;
}

void worker_free(worker *self)
{
    if (!self)
        return;
    worker_cancel(self);
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    release(self);
}
