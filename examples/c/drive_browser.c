/* drive_browser URL: scrolls a page and prints it, with no model and no key. */
#include <stdio.h>
#include <tabwright.h>

int main(int argc, char **argv)
{
    tw_op *op = tw_op_new(60 * 1000);
    tw_config *config = tw_config_new();
    tw_agent *agent = NULL;
    char *outcomes = NULL, *page = NULL;

    if (argc != 2 || !op || !config)
        fprintf(stderr, "usage: drive_browser URL\n");
    else if (tw_config_load(config, NULL) || tw_config_set(config, "url", argv[1]))
        fprintf(stderr, "%s\n", tw_config_message(config));
    else if (tw_agent_new(op, NULL, config, &agent) ||
             tw_agent_act(op, agent, "[{\"scroll\": {\"pages\": 5}}]", &outcomes) ||
             tw_agent_observe(op, agent, &page))
        fprintf(stderr, "%s\n", tw_op_message(op));
    else
        printf("%s\n%s\n", outcomes, page);

    bool observed = page != NULL;
    tw_string_free(page);
    tw_string_free(outcomes);
    tw_agent_free(agent);
    tw_config_free(config);
    tw_op_free(op);
    return observed ? 0 : 1;
}
