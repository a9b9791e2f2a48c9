/* The functions that generated IL calls, as profiler/rewrite/probe_abi.h describes them.
 * They unpack the slots, follow a call from its entry to its end, and show it to the watches. */
#pragma once

#include "profiler/rewrite/probe_abi.h"

/* call_probes.c */
probe_function probe_entry, probe_return, probe_throw;
/* async_probes.c */
probe_function probe_first_run, probe_suspending, probe_suspended, probe_leaving, probe_resumed,
    probe_result, probe_failure;
