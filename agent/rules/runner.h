/* The thread that carries out all rules in one process. A process that is slow to answer so holds
 * up no other. One thread at a time may call. */
#pragma once

#include "agent/rules/rule_capture.h"

struct runner;

/* NULL if there is no memory or thread for it. `waits` is as runner_note_waiting. */
MUST_USE struct runner *runner_start(const struct rule_services *services,
                                     const struct dotnet_process *process, bool waits);
const char *runner_process_id(const struct runner *runner);

/* Its process waits at its start, and is to be let go once its rules have been tended. */
void runner_note_waiting(struct runner *runner);
/* Has it look at the rules again. */
void runner_wake(struct runner *runner);
/* While its process is not listed, it ends as soon as none of its captures runs. */
void runner_set_listed(struct runner *runner, bool is_listed);
/* It then starts nothing more, and leaves its captures running. */
void runner_ask_to_stop(struct runner *runner);

/* Whether it has ended all that this version of the rule set no longer has. */
bool runner_is_up_to(const struct runner *runner, uint64_t version);
bool runner_has_ended(const struct runner *runner);
/* Waits for its end. */
void runner_free(struct runner *runner);
