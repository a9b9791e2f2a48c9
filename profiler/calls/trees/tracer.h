/* Builds one capture's call trees from calls that begin, resume and end. It does not know how they
 * were noticed: profiler/calls/call_capture.h drives it. No lock; any thread, between
 * app_thread_enter and app_thread_leave, unless said otherwise. */
#pragma once

#include "profiler/calls/trees/tree_pool.h"
#include "profiler/runtime/trace_stack.h"
#include "profiler/shared/base/error.h"

struct tracer;

/* Control thread. Free it only once no probe can see it. */
MUST_USE struct tracer *tracer_create(uint8_t slot, uint16_t serial,
                                      const struct trace_request *request, struct error *err);
void tracer_free(struct tracer *tracer); /* accepts NULL */

/* The node that a call made now would be below, or NO_NODE. */
uint32_t tracer_current(const struct tracer *tracer, const struct trace_stack *trace_stack);

/* Whether the thread is inside a call that was cut. A deep recursion begins no new trees there. */
bool tracer_is_below_cut(const struct tracer *tracer, const struct trace_stack *trace_stack);

/* A root call begins. Returns its tree, or NO_NODE if there is no room; end it with tracer_close.
 */
uint32_t tracer_begin_root(struct tracer *tracer, struct trace_stack *trace_stack, uint16_t row,
                           uint8_t flags, int64_t start_ns);
/* A call begins below `parent`, the current node. NO_NODE if it has no place there: its step then
 * hides the tree. */
uint32_t tracer_begin_callee(struct tracer *tracer, struct trace_stack *trace_stack,
                             uint32_t parent, uint16_t row, uint8_t flags);
/* The same for a call that goes on past its step, until tracer_end_awaited. */
uint32_t tracer_begin_awaited(struct tracer *tracer, struct trace_stack *trace_stack,
                              uint32_t parent, uint16_t row, int64_t start_ns);
/* The same for a call that cannot be followed: it is counted as cut. */
void tracer_cut_callee(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t parent);
/* Adds a step that hides the current node, if there is one. */
void tracer_hide(const struct tracer *tracer, struct trace_stack *trace_stack);
/* An async call goes on (STEP_RUN), or a task begins (STEP_TASK). `*node` is its node until it
 * ends, which is read again to be sure. */
void tracer_resume(struct tracer *tracer, struct trace_stack *trace_stack, enum step_kind kind,
                   const _Atomic uint32_t *node);
/* For each step that is taken off the trace stack. */
void tracer_leave(struct tracer *tracer, struct trace_step step);

void tracer_end_awaited(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t node,
                        int64_t end_ns);

/* A call begins where there is no current node. It is counted if it may yet belong in a tree. */
void tracer_leave_out(struct tracer *tracer, uint16_t row);
void tracer_mark_incomplete(struct tracer *tracer, uint32_t node);
/* Control thread. Some calls of the method cannot be seen, so all its nodes are incomplete. */
void tracer_mark_partial(struct tracer *tracer, uint32_t row);
/* For each step on the trace stack of a thread that we have delayed. */
void tracer_charge_delay(struct tracer *tracer, struct trace_step step, int64_t delay_ns);

/* The current node, or NO_NODE, for work that is to run below it later. Its tree is held until
 * tracer_drop_place. */
uint32_t tracer_keep_place(struct tracer *tracer, const struct trace_stack *trace_stack);
void tracer_drop_place(struct tracer *tracer, uint32_t node);

/* Appends at most TREE_MAX_BYTES. */
void tracer_write(const struct tracer *tracer, uint32_t root, int64_t now_ns, struct writer *out);
/* For a call that counts in the report, and has no event. */
void tracer_add_to_sums(struct tracer *tracer, uint32_t root, int64_t end_ns);
/* Callees that are still running keep the tree, unread, until they end. */
void tracer_close(struct tracer *tracer, struct trace_stack *trace_stack, uint32_t root);

/* No node from here on has been used yet. */
uint32_t tracer_used_count(const struct tracer *tracer);

/* Control thread. Sends what has been added to the sums or left out, or keeps it if the ring is
 * full. */
void tracer_send_sums(struct tracer *tracer);
/* Control thread. Sends the tree of a call that is still running as the capture ends. */
void tracer_send_unfinished(const struct tracer *tracer, uint32_t root, uint64_t call_id,
                            int64_t now_ns);
