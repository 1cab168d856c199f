#include "agent/senders/senders.h"

#include "base/text/str.h"

bool tw_sender_is_stranger(const tw_config *config)
{
    const char *owner = tw_config_text(config, "owner");
    /* An empty sender is a relay that could not tell who wrote, which is not the owner. */
    return owner && tw_config_is_set(config, "sender") &&
           !tw_str_equal(owner, tw_config_text(config, "sender"));
}
