/* MCP on standard input and output: a message to a line. */
#include <unistd.h>

#include "base/system/lines.h"
#include "base/text/str.h"
#include "cli/command.h"
#include "cli/mcp/peer.h"

static void print_message(void *user, const cJSON *id, const cJSON *message, bool is_last)
{
    (void)user, (void)id, (void)is_last;
    if (message)
        tw_cli_print_json(message);
}

static bool is_output_open(void)
{
    return poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) == 0;
}

static void handle_line(tw_peer *peer, const char *line)
{
    tw_op op = {0};
    cJSON *message;
    if (tw_json_parse_text(&op, line, &message))
        print_message(NULL, NULL,
                      message = tw_rpc_error(NULL, TW_RPC_PARSE_ERROR, op.message, NULL), true);
    else
        tw_peer_receive(peer, message);
    cJSON_Delete(message);
}

static tw_status read_requests(tw_op *op, tw_peer *peer)
{
    tw_lines input = {.fd = STDIN_FILENO, .max_size = TW_MCP_MAX_MESSAGE_SIZE};
    tw_buf line = {0};
    tw_status rc = TW_OK;
    while (!input.ended && !(rc = tw_op_poll(op, &(struct pollfd){input.fd, POLLIN, 0}, 1)) &&
           !(rc = tw_lines_fill(op, &input))) {
        while (tw_lines_take(&input, &line))
            if (!tw_str_blank(line.data))
                handle_line(peer, line.data);
    }
    tw_buf_clear(&line);
    tw_buf_clear(&input.pending);
    return rc;
}

tw_status tw_mcp_serve_stdio(tw_op *op, const tw_mcp_options *options)
{
    tw_peer *peer;
    tw_status rc = tw_peer_new(op, options, (tw_peer_transport){print_message}, &peer);
    if (rc)
        return rc;
    rc = read_requests(op, peer);
    tw_op closing;
    tw_op_init(&closing, op, 0);
    tw_status ended = tw_peer_end(&closing, peer, rc ? NULL : is_output_open);
    return rc ? rc : tw_op_adopt(op, &closing, ended);
}
