/* The life of one end-to-end test: its scratch folder, its memory and its clean-up.
 * Like all of tests/support/, it is for the main thread only. */
#pragma once

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/writer.h"
#include "tests/support/test.h"

/* For anything; only a failing test waits that long. */
#ifdef EMULATED
#define FIXTURE_WAIT_MS (300 * 1000)
#else
#define FIXTURE_WAIT_MS fixture_size(60 * 1000, 600 * 1000)
#endif

/* At the start of a test that needs what qemu-user lacks. */
#ifdef EMULATED
#define SKIP_IF_EMULATED(lacking) (print_message("qemu-user has no %s\n", lacking), skip())
#else
#define SKIP_IF_EMULATED(lacking) ((void)0)
#endif

/* It blocks all signals for moments, and a thread that is seen so loses its timer. */
#define STEADY_SAMPLING "steady sampling of the CPU"

/* The major version of .NET that this run is for. */
extern int fixture_runtime;

/* How often to repeat something: `large` when CLRPROBE_LARGE is set, which takes too long for CI.
 */
int fixture_size(int usual, int large);

/* The program takes a version of .NET (default 10), then a pattern of test names (default all). */
#define E2E_MAIN(...)                                                                              \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        fixture_configure(argc, argv);                                                             \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
#define e2e_test(function)                                                                         \
    {                                                                                              \
        .name = #function, .test_func = fixture_run, .teardown_func = fixture_clean_up,            \
        .initial_state = (void *)(function)                                                        \
    }
void fixture_configure(int argc, char **argv);
void fixture_run(void **state);
int fixture_clean_up(void **state);

/* Has `check` called when the test's body has passed, latest first. It may still fail the test. */
void fixture_at_end(void (*check)(void *), void *object);
/* Has `release` called last of all, whether the test passed or not. Returns `object`. */
void *fixture_own(void (*release)(void *), void *object);
/* For long runs: calls `step`, then releases all that it came to own. It must start no app, shop or
 * agent, since those are checked at the end. */
void fixture_scope(void (*step)(void *), void *object);
/* For a `release` function, which prints what it knows when this is false. */
bool fixture_passed(void);

/* Zeroed. */
void *fixture_allocate(size_t size);
/* Makes a new, empty folder, with a path short enough for sockets. */
const char *fixture_folder(const char *purpose);
const char *fixture_read_file(const char *path);
/* Of a folder, without "." and "..". */
long fixture_count_entries(const char *path);
/* Returns the line that starts at `*offset`, without its line feed, and moves the offset past it.
 * NULL until there is a whole one. */
const char *fixture_take_line(const struct writer *buffer, size_t *offset);

PRINTF_LIKE(1, 2) char *textf(const char *format, ...);
PRINTF_LIKE(1, 0) char *vtextf(const char *format, va_list arguments);

/* In a function whose last named parameter is `format`, sets `text` to the formatted arguments. */
#define FORMAT_ARGUMENTS(text, format)                                                             \
    do {                                                                                           \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        (text) = vtextf(format, arguments_);                                                       \
        va_end(arguments_);                                                                        \
    } while (0)

/* Fails the test, with a message of any length. */
#define failf(...) fixture_fail(__FILE__, __LINE__, __VA_ARGS__)
PRINTF_LIKE(3, 4) _Noreturn void fixture_fail(const char *file, int line, const char *format, ...);

#define assert_contains(text, part) fixture_check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) fixture_check_contains(text, part, false, __FILE__, __LINE__)
void fixture_check_contains(const char *text, const char *part, bool wanted, const char *file,
                            int line);

/* Evaluates the condition again and again until it holds. */
#define wait_until(condition)                                                                      \
    for (int64_t deadline_ns_ = clock_deadline_ns(FIXTURE_WAIT_MS); !(condition);)                 \
    fixture_pause(deadline_ns_, #condition, __FILE__, __LINE__)
void fixture_pause(int64_t deadline_ns, const char *condition, const char *file, int line);
