/* The other profiler's library, loaded as the runtime would have loaded it. */
#pragma once

#include "profiler/chain/forwarding.h"

/* Before any thread of ours starts. After a failure it gets no calls, and `chained` says why. */
void vendor_load(const char *path, const struct guid *clsid);
hresult vendor_initialize(void *info);

bool vendor_is_running(void);
/* Succeeds where the vendor's version of ICorProfilerCallback lacks the slot. */
hresult vendor_call(const struct com_call *call);
