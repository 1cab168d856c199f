#include "agent/journal/camera.h"

#include <stdlib.h>

#include "agent/journal/journal.h"
#include "base/system/process.h"
#include "base/text/str.h"
#include "browser/reading.h"

enum { PICTURE_LIMIT_MS = 3000, TYPICAL_PICTURE_MS = 80 };

struct tw_camera {
    tw_session *session;
    tw_journal *journal; /* a connection of its own, since it writes from its own thread */
    bool always;
    int pictures;        /* how many were begun */
    int64_t picture_ms;  /* what the next one is expected to take */
    int64_t thinking_ms; /* what the last model call took */
    int64_t thinking_since;

    /* The picture under way. */
    bool busy;
    pthread_t thread;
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
    return TW_OK;
}

void tw_camera_free(tw_camera *camera)
{
    if (!camera)
        return;
    tw_journal_free(camera->journal);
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
    cJSON *event = tw_json("{type:'screenshot', run:%s, agent:%s, step:%d, time:%l,"
                           " media_type:'image/jpeg', moment:%s, layout:%j}",
                           tw_session_run_id(session), tw_session_agent_name(session), camera->step,
                           tw_wall_ms(), camera->moment, layout);
    rc = event ? tw_journal_append(op, camera->journal, event, image->data, image->size)
               : tw_op_nomem(op);
    cJSON_Delete(event);
    return rc;
}

static void *take_picture(void *argument)
{
    tw_camera *camera = argument;
    tw_page *page = tw_session_started_page(camera->session);
    tw_buf image = {0};
    cJSON *layout = NULL;
    int64_t start = tw_now_ms();
    if (page && !tw_page_picture(&camera->op, page, &image, &layout))
        store(&camera->op, camera, &image, layout);
    camera->picture_ms = tw_now_ms() - start;
    tw_buf_clear(&image);
    cJSON_Delete(layout);
    return NULL;
}

static void aim(tw_op *op, tw_camera *camera, int step, const char *moment)
{
    tw_op_init(&camera->op, op, PICTURE_LIMIT_MS);
    camera->step = step;
    camera->moment = moment;
    camera->pictures++;
}

/* A picture that outlasts the model's call holds the browser up, so it is begun only if the last
 * call was long enough for one. */
static bool has_time(tw_camera *camera)
{
    if (camera->thinking_ms >= TYPICAL_PICTURE_MS && camera->thinking_ms >= camera->picture_ms)
        return true;
    camera->picture_ms /= 2; /* one slow picture must not be the last */
    return false;
}

void tw_camera_start(tw_op *op, tw_camera *camera, int step)
{
    if (!camera)
        return;
    camera->thinking_since = tw_now_ms();
    if (!camera->always && camera->pictures > 0 && !has_time(camera))
        return;
    aim(op, camera, step, "step");
    camera->busy = !tw_thread_start(&camera->op, &camera->thread, take_picture, camera);
}

void tw_camera_stop(tw_camera *camera)
{
    if (!camera)
        return;
    camera->thinking_ms = tw_now_ms() - camera->thinking_since;
    if (!camera->busy)
        return;
    /* The first is waited for, so that every report shows where the run began. */
    if (!camera->always && camera->pictures > 1)
        tw_op_cancel(&camera->op);
    pthread_join(camera->thread, NULL);
    camera->busy = false;
}

void tw_camera_shoot(tw_op *op, tw_camera *camera, int step, const char *moment)
{
    if (!camera)
        return;
    aim(op, camera, step, moment);
    take_picture(camera);
}
