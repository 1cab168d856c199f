/* drive_browser URL: scrolls a page and prints it, with no model and no key. */
#include <stdio.h>
#include <tabwright.h>

int main(int argc, char **argv)
{
    tw_op *op = tw_op_new(60 * 1000);
    tw_config *config = tw_config_new();
    tw_agent *agent = NULL;
    char *outcomes = NULL, *page = NULL;

    tw_status rc = argc == 2 && op && config ? tw_config_load(config, NULL) : TW_EUSAGE;
    if (!rc && !(rc = tw_config_set(config, "url", argv[1])) &&
        !(rc = tw_agent_new(op, NULL, config, &agent)) &&
        !(rc = tw_agent_act(op, agent, "[{\"scroll\": {\"pages\": 5}}]", &outcomes)))
        rc = tw_agent_observe(op, agent, &page);
    if (rc)
        fprintf(stderr, "failed with status %d: %s\n", rc, tw_op_message(op));
    else
        printf("%s\n%s\n", outcomes, page);

    tw_string_free(page);
    tw_string_free(outcomes);
    tw_agent_free(agent);
    tw_config_free(config);
    tw_op_free(op);
    return rc != TW_OK;
}
