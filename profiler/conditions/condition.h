/* Judges a capture's `when` inside the app. The bytecode is in profiler/shared/wire/bytecode.h. */
#pragma once

#include "profiler/values/values.h"

struct condition;
struct prefilter;

/* Control thread, between values_start and values_stop. Checks the bytecode, and copies it. */
MUST_USE struct condition *condition_load(struct reader bytecode, uint32_t method_count,
                                          struct error *err);
/* Once no probe can be using it. Accepts NULL. */
void condition_free(struct condition *condition);

/* A quicker way to VERDICT_NO, which learns from condition_judge_entry. NULL if there is none. */
const struct prefilter *condition_prefilter(const struct condition *condition);

/* Any call that takes less fails it, as under `$duration > 1s && ...`. 0 if none is known to. */
int64_t condition_least_duration_ns(const struct condition *condition);
/* Whether that test is all of it. Its verdict on entry is then VERDICT_LATER, with an empty memo.
 */
bool condition_tests_only_duration(const struct condition *condition);

enum verdict {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_LATER,     /* it depends on the outcome: keep the memo for condition_judge_exit */
    VERDICT_UNDECIDED, /* it depends on a value that cannot be read */
    VERDICT_WAIT,      /* layouts were asked for: values_wait, then ask again. Never at last_try */
};

enum {
    CONDITION_MEMO_MAX_BYTES = 1024
};

/* These run in a probe, and take no lock, allocate nothing, read no clock and leave errno alone. */

/* `memo` is an empty fixed writer of CONDITION_MEMO_MAX_BYTES, written only for VERDICT_LATER. It
 * holds no addresses, so it may be copied, and most are a few bytes long. */
enum verdict condition_judge_entry(const struct condition *condition, uint32_t method_index,
                                   const struct frame *frame, struct writer *memo);

/* Never VERDICT_LATER. `frame` is NULL for a call that has not ended, whose `$return` and
 * `$exception` are null: then any thread may call, and the verdict is never VERDICT_WAIT. */
enum verdict condition_judge_exit(const struct condition *condition, uint32_t method_index,
                                  const struct frame *frame, int64_t duration_ns,
                                  struct reader memo);
