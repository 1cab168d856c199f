#include "agent/recording/values.h"

#include "browser/locate/locate.h"

enum { READING_MS = 2000 };

void tw_recording_see_page(tw_op *op, tw_session *session, tw_recorder *recorder)
{
    tw_page *page = tw_session_started_page(session);
    cJSON *values = NULL;
    tw_op reading;
    tw_op_init(&reading, op, READING_MS);
    if (page && !tw_locate_labelled(&reading, page, &values))
        tw_recorder_see(&reading, recorder, values);
    else
        cJSON_Delete(values);
}
