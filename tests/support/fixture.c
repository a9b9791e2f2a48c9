#include "tests/support/fixture.h"

#include "agent/support/file.h"
#include "tests/support/folder.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    POLL_INTERVAL_MS = 10,
    MAX_FILE_BYTES = 256 << 20
};

struct action {
    void (*function)(void *);
    void *object;
    struct action *earlier;
};

int fixture_runtime = 10;

static struct current_test {
    struct action *checks, *releases;
    char *scratch;
    int folder_count;
    bool passed;
} current;

static void push_action(struct action **stack, void (*function)(void *), void *object)
{
    struct action *action = malloc(sizeof *action);
    if (!action || !object)
        abort();
    *action = (struct action){function, object, *stack};
    *stack = action;
}

static struct action pop_action(struct action **stack)
{
    struct action action = **stack;
    free(*stack);
    *stack = action.earlier;
    return action;
}

static void run_actions(struct action **stack)
{
    while (*stack) {
        struct action action = pop_action(stack);
        action.function(action.object);
    }
}

void fixture_configure(int argc, char **argv)
{
    if (argc > 1)
        fixture_runtime = (int)strtol(argv[1], NULL, 10);
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    cmocka_set_skip_filter(getenv("CLRPROBE_LEAVE_OUT"));
    signal(SIGPIPE, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

int fixture_size(int usual, int large)
{
    return getenv("CLRPROBE_LARGE") ? large : usual;
}

static void remove_tree(void *path)
{
    if (folder_remove(path) != 0)
        fprintf(stderr, "cannot remove %s: %s\n", (const char *)path, strerror(errno));
}

void fixture_run(void **state)
{
    current = (struct current_test){0};
    /* Not in $TMPDIR: the runtime cuts its socket's name short when the path is long. */
    current.scratch = textf("/tmp/clrprobe-XXXXXX");
    assert_non_null(mkdtemp(current.scratch));
    fixture_own(remove_tree, current.scratch);

    ((CMUnitTestFunction)*state)(state);
    run_actions(&current.checks);
    current.passed = true;
}

int fixture_clean_up(void **state)
{
    (void)state;
    while (current.checks)
        pop_action(&current.checks);
    run_actions(&current.releases);
    return 0;
}

void fixture_at_end(void (*check)(void *), void *object)
{
    push_action(&current.checks, check, object);
}

void *fixture_own(void (*release)(void *), void *object)
{
    push_action(&current.releases, release, object);
    return object;
}

void fixture_scope(void (*step)(void *), void *object)
{
    const struct action *outer = current.releases;
    step(object);
    current.passed = true;
    while (current.releases != outer) {
        struct action action = pop_action(&current.releases);
        action.function(action.object);
    }
    current.passed = false;
}

bool fixture_passed(void)
{
    return current.passed;
}

void *fixture_allocate(size_t size)
{
    return fixture_own(free, calloc(1, size));
}

const char *fixture_folder(const char *purpose)
{
    const char *path = textf("%s/%s%d", current.scratch, purpose, ++current.folder_count);
    if (mkdir(path, 0700) != 0)
        failf("cannot make %s: %s", path, strerror(errno));
    return path;
}

const char *fixture_read_file(const char *path)
{
    struct writer contents = {0};
    struct error err;
    bool read = file_read(path, MAX_FILE_BYTES, &contents, &err);
    const char *text = textf("%s", writer_as_text(&contents));
    writer_free(&contents);
    if (!read)
        failf("%s", err.detail);
    return text;
}

const char *fixture_take_line(const struct writer *buffer, size_t *offset)
{
    if (*offset == buffer->size)
        return NULL;
    const uint8_t *start = buffer->data + *offset;
    const uint8_t *end = memchr(start, '\n', buffer->size - *offset);
    if (!end)
        return NULL;
    size_t length = (size_t)(end - start);
    *offset += length + 1;
    return memcpy(fixture_allocate(length + 1), start, length);
}

char *vtextf(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    return fixture_own(free, text);
}

char *textf(const char *format, ...)
{
    char *text;
    FORMAT_ARGUMENTS(text, format);
    return text;
}

void fixture_fail(const char *file, int line, const char *format, ...)
{
    const char *message;
    FORMAT_ARGUMENTS(message, format);
    fprintf(stderr, "%s\n", message);
    _fail(file, line);
    abort();
}

void fixture_check_contains(const char *text, const char *part, bool wanted, const char *file,
                            int line)
{
    if (!text || (strstr(text, part) != NULL) != wanted)
        fixture_fail(file, line, "expected %s\"%s\" in:\n%s", wanted ? "" : "no ", part,
                     text ? text : "(nothing)");
}

void fixture_pause(int64_t deadline_ns, const char *condition, const char *file, int line)
{
    if (clock_ms_until(deadline_ns) == 0)
        fixture_fail(file, line, "gave up waiting until %s", condition);
    struct timespec interval = clock_timespec(POLL_INTERVAL_MS * NS_PER_MS);
    nanosleep(&interval, NULL);
}

long fixture_count_entries(const char *path)
{
    DIR *folder = opendir(path);
    assert_non_null(folder);
    long count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(folder);
    return count;
}
