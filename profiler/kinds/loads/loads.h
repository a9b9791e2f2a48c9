/* Reports loads of assemblies, and has the app wait for the agent where it was started for that.
 * See profiler/shared/wire/loads.h. */
#pragma once

/* During Initialize: the app is to wait as its first assembly loads. */
void loads_wait_at_start(void);
/* Control thread. Ends that wait. */
void loads_let_start(void);

/* For the runtime's callback. It may wait for a bounded time. */
void loads_on_module_loaded(void);
