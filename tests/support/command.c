#include "tests/support/command.h"

#include "tests/support/fixture.h"

struct console *console_open(const char *socket_dir, const char *data_dir)
{
    struct console *console = fixture_allocate(sizeof *console);
    console->data_dir = data_dir ?: fixture_folder("data");
    console->environment = list_join(LIST(textf("CLRPROBE_SOCKET_DIR=%s", socket_dir)),
                                     LIST(textf("CLRPROBE_DATA_DIR=%s", console->data_dir)));
    return console;
}

static struct child *start(const struct console *console, const char *words, bool log_output)
{
    return child_start(.command =
                           LIST("bash", "-c", textf("exec \"$0\" %s", words), CLRPROBE_PROGRAM),
                       .environment = console->environment, .log_output = log_output);
}

struct child *console_start(const struct console *console, const char *format, ...)
{
    const char *words;
    FORMAT_ARGUMENTS(words, format);
    return start(console, words, false);
}

const char *console_run(const struct console *console, int status, const char *format, ...)
{
    const char *words;
    FORMAT_ARGUMENTS(words, format);
    struct child *child = start(console, words, true);
    if (child_wait(child) != status)
        failf("clrprobe %s\nended with %d, not %d:\n%s", words, child->status, status,
              child_log(child));
    return child_log(child);
}

json_t *console_json(const struct console *console, const char *format, ...)
{
    const char *words;
    FORMAT_ARGUMENTS(words, format);
    return doc_parse(console_run(console, 0, "%s --format json 2>/dev/null", words));
}

static json_t *newest_if_running(const struct console *console, size_t count)
{
    json_t *list = doc_find(console_json(console, "captures"), "captures"), *capture;
    size_t index, running = 0;
    json_array_foreach (list, index, capture)
        running += strcmp(doc_text(capture, "state"), "running") == 0;
    return running == count ? json_array_get(list, 0) : NULL;
}

json_t *console_await_running(const struct console *console, size_t count)
{
    json_t *newest;
    wait_until((newest = newest_if_running(console, count)));
    return newest;
}
