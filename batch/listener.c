#include "batch/listener.h"

void tw_batch_tell(const tw_batch_listener *listener, tw_batch_level level, const char *format, ...)
{
    tw_buf text = {0};
    va_list args;
    va_start(args, format);
    tw_buf_vprintf(&text, format, args);
    va_end(args);
    listener->on_message(listener->user, level, text.failed ? "out of memory" : tw_buf_text(&text));
    tw_buf_clear(&text);
}
