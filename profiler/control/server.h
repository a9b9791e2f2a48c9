/* The profiler's socket and the control thread behind it, which also enforces deadlines. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/shared/wire/attach.h"

#include <stdbool.h>

/* On failure, sets errno and leaves nothing behind. */
MUST_USE bool server_start(const struct attach_data *data);

/* Removes the socket, and keeps the control thread from calling into the runtime again. */
void server_shut_down(void);

/* After MESSAGE_DETACH, waits for the control thread to end, and closes all sockets. */
void server_finish_detaching(void);
