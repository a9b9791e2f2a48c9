/* Only the agent holds the connections of the runtimes on its diagnostic port, so `doctor` asks it
 * to check them. It asks through a socket in the data folder, which needs no token or certificate,
 * and which the apps can't reach as they can the port. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

/* In the agent, after port_open, and with the data folder locked. A failure is only logged. */
void port_checkup_start(const char *data_folder, struct reader library);
void port_checkup_stop(void); /* before port_close; also if it was not started */

/* In `doctor`. Appends the findings (see checkup.h) of the agent that uses this data folder. */
MUST_USE bool port_checkup_ask(const char *data_folder, struct writer *findings, struct error *err);
