/* What `doctor` finds out about processes, as data, so that one program can look and another print.
 * A list of findings holds for each a u8 that is 1 for a problem, and a string. */
#pragma once

#include "agent/diagnostics/discovery.h"

/* Appends a finding for each process, by rehearsing an attach, and one for each obstacle.
 * `cancel_fd`, unless it is -1, cuts the rehearsals short by becoming readable. */
void checkup_run(const struct discovery *found, struct reader library, int cancel_fd,
                 struct writer *findings);

void checkup_add_problem(struct writer *findings, const struct error *diagnosis);

struct finding {
    bool is_problem;
    const char *text; /* a problem's is a diagnosis; see diagnosis.h */
};

/* False at the end. */
bool checkup_next(struct reader *findings, struct finding *out);
