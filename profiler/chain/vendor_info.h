/* The ICorProfilerInfo that the vendor is given. It is the runtime's, but for the few calls that
 * would undo our work or show it. */
#pragma once

/* runtime_info must be set. */
void *vendor_info(void);
