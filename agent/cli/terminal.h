/* What a command prints, and the signals that end it. Any thread may call, and what one call prints
 * stays in one piece. Standard output gets only results. */
#pragma once

#include "profiler/shared/base/reader.h"

enum destination {
    TO_DATA,    /* standard output, unchanged */
    TO_RESULTS, /* standard output, as lines of text, in colour on a terminal */
    TO_REMARKS, /* standard error, likewise */
    TO_ERRORS,  /* standard error, unchanged */
};

/* Ends the program if standard output fails, which stops its captures. */
void terminal_print(enum destination destination, struct reader text);
/* Does the same once nobody reads standard output any more, as after `| head`. */
void terminal_check_reader(void);

/* Whether a person is watching: standard error is a terminal, and the results go to it or to a
 * file, and not into a pipe. */
bool terminal_is_watched(void);
/* Shows one line below all else, until the next call. "" takes it away. */
void terminal_show_progress(const char *text);

/* From now on, a first SIGINT or SIGTERM is only noted, and a second ends the program. */
void terminal_catch_interrupts(void);
bool terminal_was_interrupted(void);
