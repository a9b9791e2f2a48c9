/* Hands a response to libmicrohttpd, and feeds it a streamed body. Runs on the connection's own
 * thread, where it may wait. */
#pragma once

#include "api/routes/response.h"

#include <microhttpd.h>

enum {
    SENDER_KEEP_ALIVE_S = 20 /* a stream with nothing to say sends a filler this often */
};

struct sender {
    struct response *response;
    int socket;
    size_t sent_bytes; /* of the response's present body */
};

/* `sender` and `response` must last until the request has completed. */
enum MHD_Result sender_start(struct sender *sender, struct MHD_Connection *connection, int socket,
                             struct response *response);
