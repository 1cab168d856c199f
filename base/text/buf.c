#include "base/text/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/str.h"

static bool reserve(tw_buf *buf, size_t more)
{
    if (buf->failed)
        return false;
    if (buf->data && more < buf->capacity - buf->size)
        return true;
    size_t capacity = buf->size + more + 1;
    if (capacity < buf->capacity * 2)
        capacity = buf->capacity * 2;
    if (capacity < 64)
        capacity = 64;
    char *data = more < SIZE_MAX / 4 ? realloc(buf->data, capacity) : NULL;
    if (!data) {
        buf->failed = true;
        return false;
    }
    buf->data = data;
    buf->capacity = capacity;
    return true;
}

void tw_buf_add(tw_buf *buf, const void *bytes, size_t size)
{
    if (!reserve(buf, size))
        return;
    if (size)
        memcpy(buf->data + buf->size, bytes, size);
    buf->size += size;
    buf->data[buf->size] = '\0';
}

void tw_buf_puts(tw_buf *buf, const char *text)
{
    if (text)
        tw_buf_add(buf, text, strlen(text));
}

void tw_buf_putc(tw_buf *buf, char c)
{
    tw_buf_add(buf, &c, 1);
}

void tw_buf_vprintf(tw_buf *buf, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int size = vsnprintf(NULL, 0, format, args);
    if (size < 0)
        buf->failed = true;
    else if (reserve(buf, (size_t)size))
        buf->size += (size_t)vsnprintf(buf->data + buf->size, (size_t)size + 1, format, again);
    va_end(again);
}

void tw_buf_printf(tw_buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tw_buf_vprintf(buf, format, args);
    va_end(args);
}

void tw_buf_number(tw_buf *buf, double number, int decimals)
{
    char text[400];
    locale_t host = uselocale(tw_c_locale());
    if (decimals >= 0) {
        snprintf(text, sizeof text, "%.*f", decimals, number);
    } else {
        snprintf(text, sizeof text, "%.15g", number);
        if (strtod(text, NULL) != number)
            snprintf(text, sizeof text, "%.17g", number);
    }
    uselocale(host);
    tw_buf_puts(buf, text);
}

const char *tw_buf_text(const tw_buf *buf)
{
    return buf->data ? buf->data : "";
}

void tw_buf_truncate(tw_buf *buf, size_t size)
{
    if (size < buf->size) {
        buf->size = size;
        buf->data[size] = '\0';
    }
}

char *tw_buf_take(tw_buf *buf)
{
    tw_buf_add(buf, "", 0);
    char *text = buf->failed ? NULL : buf->data;
    if (text)
        buf->data = NULL;
    tw_buf_clear(buf);
    return text;
}

void tw_buf_clear(tw_buf *buf)
{
    free(buf->data);
    *buf = (tw_buf){0};
}

char *tw_format(const char *format, ...)
{
    tw_buf buf = {0};
    va_list args;
    va_start(args, format);
    tw_buf_vprintf(&buf, format, args);
    va_end(args);
    return tw_buf_take(&buf);
}
