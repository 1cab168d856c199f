/* A ZIP file of XML parts, on libzip and expat. */
#pragma once

#include <zip.h>

#include "base/text/buf.h"

/* bytes must outlive it; close it with zip_discard(). One that unpacks to more than a limit is
 * refused. */
tw_status tw_archive_open(tw_op *op, const tw_buf *bytes, zip_t **out);
bool tw_archive_has(zip_t *archive, const char *part);

/* Names come without their prefix. Either function may be NULL. */
typedef struct {
    tw_status (*open)(tw_op *op, void *user, const char *name, const char **attributes);
    /* text is what has come since the last tag. */
    tw_status (*close)(tw_op *op, void *user, const char *name, const char *text);
    void *user;
    const bool *has_enough; /* reading stops once this is set; or NULL */
} tw_xml_visitor;

/* Reads a part piece by piece. */
tw_status tw_archive_read(tw_op *op, zip_t *archive, const char *part,
                          const tw_xml_visitor *visitor);

/* Empty if there is none. */
const char *tw_xml_attribute(const char **attributes, const char *name);
bool tw_xml_flag(const char **attributes, const char *name);
/* 0 unless it is a whole number, from 0 to INT_MAX. */
int tw_xml_count(const char *text);
