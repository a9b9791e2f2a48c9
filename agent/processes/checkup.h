/* What `doctor` finds out about processes, as data, so that one program can look and another print.
 * A list of findings holds for each an enum finding_kind as a u8, and a string. */
#pragma once

#include "agent/processes/discovery.h"

/* Appends a finding for each process, by rehearsing an attach, and one for each obstacle.
 * `cancel_fd`, unless it is -1, cuts the rehearsals short by becoming readable. */
void checkup_run(const struct discovery *found, struct reader library, int cancel_fd,
                 struct writer *findings);

void checkup_add_problem(struct writer *findings, const struct error *diagnosis);

enum finding_kind {
    FINDING_OK,
    FINDING_PROBLEM,
    FINDING_WARNING,
};

struct finding {
    enum finding_kind kind;
    const char *text; /* that of a problem or a warning is a diagnosis; see diagnosis.h */
};

/* False at the end. */
bool checkup_next(struct reader *findings, struct finding *out);
