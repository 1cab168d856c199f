#include "agent/journal/camera.h"

#include <stdlib.h>

#include "agent/journal/journal.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/reading.h"

/* A picture that outlasts the model's call would hold the step up. So it begins only after a delay,
 * which grows when the model answers in the middle of one. */
enum { SHORTEST_DELAY_MS = 50, LONGEST_DELAY_MS = 400 };
/* The short limit is for a picture that holds up a run although nobody asked for it. */
enum { SHORT_LIMIT_MS = 3000, LONG_LIMIT_MS = 15000 };

struct tw_camera {
    tw_session *session;
    tw_journal *journal; /* a connection of its own, since it writes from its own thread */
    bool always;
    int delay_ms;

    /* The picture under way. */
    bool busy;
    pthread_t thread;
    pthread_mutex_t mutex;
    pthread_cond_t answered;
    tw_op op;
    int step;
    const char *moment;
};

tw_status tw_camera_new(tw_op *op, tw_session *session, tw_camera **out)
{
    const char *mode = tw_config_text(tw_session_config(session), "journal-screenshots");
    *out = NULL;
    if (tw_str_equal(mode, "off"))
        return TW_OK;
    if (!(*out = calloc(1, sizeof **out)))
        return tw_op_nomem(op);
    (*out)->session = session;
    (*out)->always = tw_str_equal(mode, "always");
    (*out)->delay_ms = SHORTEST_DELAY_MS;
    pthread_mutex_init(&(*out)->mutex, NULL);
    tw_cond_init(&(*out)->answered);
    return TW_OK;
}

void tw_camera_free(tw_camera *camera)
{
    if (!camera)
        return;
    tw_journal_free(camera->journal);
    pthread_cond_destroy(&camera->answered);
    pthread_mutex_destroy(&camera->mutex);
    free(camera);
}

static tw_status store(tw_op *op, tw_camera *camera, const tw_buf *image, const cJSON *layout)
{
    tw_session *session = camera->session;
    tw_status rc = TW_OK;
    if (!camera->journal)
        rc = tw_journal_open(op, tw_session_config(session), true, &camera->journal);
    if (rc)
        return rc;
    cJSON *event = tw_json("{type:'screenshot', run_id:%s, agent:%s, step:%d, time:%l,"
                           " media_type:'image/jpeg', moment:%s, layout:%j}",
                           tw_session_run_id(session), tw_session_agent_name(session), camera->step,
                           tw_wall_ms(), camera->moment, layout);
    rc = event ? tw_journal_append(op, camera->journal, event, image->data, image->size)
               : tw_op_nomem(op);
    cJSON_Delete(event);
    return rc;
}

static tw_status take_picture(tw_camera *camera)
{
    tw_page *page = tw_session_started_page(camera->session);
    tw_buf image = {0};
    cJSON *layout = NULL;
    tw_status rc = page ? tw_page_picture(&camera->op, page, &image, &layout) : TW_EFAILED;
    if (!rc)
        rc = store(&camera->op, camera, &image, layout);
    tw_buf_clear(&image);
    cJSON_Delete(layout);
    return rc;
}

static bool model_outlasts_delay(tw_camera *camera)
{
    tw_op delay;
    tw_op_init(&delay, &camera->op, camera->delay_ms);
    pthread_mutex_lock(&camera->mutex);
    while (!tw_op_check(&delay))
        tw_op_wait(&delay, &camera->answered, &camera->mutex);
    pthread_mutex_unlock(&camera->mutex);
    return !tw_op_check(&camera->op);
}

static void *shoot_while_thinking(void *argument)
{
    tw_camera *camera = argument;
    if (!camera->always && !model_outlasts_delay(camera))
        return NULL;
    tw_status rc = take_picture(camera);
    if (rc == TW_ECANCELLED && camera->delay_ms < LONGEST_DELAY_MS)
        camera->delay_ms *= 2;
    else if (!rc && camera->delay_ms > SHORTEST_DELAY_MS)
        camera->delay_ms /= 2;
    return NULL;
}

static void aim(tw_op *op, tw_camera *camera, int step, const char *moment)
{
    bool holds_up = !camera->always && !tw_str_equal(moment, "step");
    tw_op_init(&camera->op, op, holds_up ? SHORT_LIMIT_MS : LONG_LIMIT_MS);
    camera->step = step;
    camera->moment = moment;
}

void tw_camera_start(tw_op *op, tw_camera *camera, int step)
{
    if (!camera)
        return;
    aim(op, camera, step, "step");
    camera->busy = !tw_thread_start(&camera->op, &camera->thread, shoot_while_thinking, camera);
}

void tw_camera_stop(tw_camera *camera)
{
    if (!camera || !camera->busy)
        return;
    if (!camera->always) {
        pthread_mutex_lock(&camera->mutex);
        tw_op_cancel(&camera->op);
        pthread_cond_signal(&camera->answered);
        pthread_mutex_unlock(&camera->mutex);
    }
    pthread_join(camera->thread, NULL);
    camera->busy = false;
}

void tw_camera_shoot_action(tw_op *op, tw_camera *camera, int step)
{
    if (!camera || !camera->always || camera->step == step)
        return;
    aim(op, camera, step, "action");
    take_picture(camera);
}

void tw_camera_shoot_end(tw_op *op, tw_camera *camera, int step)
{
    if (!camera)
        return;
    aim(op, camera, step, "end");
    take_picture(camera);
}
