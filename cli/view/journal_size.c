#include "cli/view/journal_size.h"

#include "agent/journal/journal.h"

tw_status tw_view_journal_size(tw_op *op, const tw_config *config, tw_buf *out)
{
    const char *keep = tw_config_text(config, "journal-keep");
    int64_t bytes;
    tw_status rc = tw_journal_size(op, config, &bytes);
    if (rc)
        return rc;
    double size = (double)bytes, unit = size < 1e6 ? 1e3 : size < 1e9 ? 1e6 : 1e9;
    tw_buf_puts(out, "The journal takes ");
    tw_buf_number(out, size / unit, size < 1e6 ? 0 : 1);
    tw_buf_puts(out, size < 1e6 ? " KB" : size < 1e9 ? " MB" : " GB");
    if (keep)
        tw_buf_printf(out, ", and keeps %s.", keep);
    else
        tw_buf_puts(out, "; --journal-keep limits it.");
    return tw_buf_check(op, out);
}
