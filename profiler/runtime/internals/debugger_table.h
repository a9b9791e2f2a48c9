/* What the runtime exports for debuggers as g_dacTable: the addresses of its globals, in an order
 * that differs by version. So each is found by what it holds. See inc/dacvars.h. Any thread of
 * ours.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Finds the table, unless that is known. It takes the loader's lock, so not in a pause. */
void debugger_table_prepare(void);

/* The memory that the collector has committed for the heap, or 0 if that cannot be told. One thread
 * at a time. */
uint64_t debugger_table_committed_bytes(void);

/* The sync block of an object, or 0 if it has none, or this is no live object's address. In a
 * pause.
 */
uintptr_t debugger_table_sync_block(uintptr_t object);
