/* What the controller can ask for. Control thread only. */
#pragma once

#include "profiler/shared/wire/channel.h"

/* `request` is its MESSAGE_TAKE_CONTROL. */
MUST_USE bool commands_controller_arrived(const struct message *request, struct error *err);
/* Ends every capture and gives back all that can be given back. */
void commands_controller_left(void);

/* Fills the reply's payload and descriptor. */
MUST_USE bool commands_run(const struct message *request, struct message *reply, struct error *err);
