#include "tests/support/heap.h"

#include "tests/support/fixture.h"

#include <glob.h>
#include <stdlib.h>

struct capture *heap_capture(struct sidecar *sidecar, const char *format, ...)
{
    char *request;
    FORMAT_ARGUMENTS(request, format);
    struct capture *capture = capture_start(sidecar, "%s", request);
    assert_json_has(capture_await_end(capture), "", "{'state':'done','end_reason':'complete'}");
    return capture;
}

json_t *heap_find_type(json_t *report, const char *type)
{
    json_t *types = doc_find(report, "types");
    for (size_t i = 0; i < json_array_size(types); i++)
        if (strcmp(doc_text(json_array_get(types, i), "type"), type) == 0)
            return json_array_get(types, i);
    return NULL;
}

static int64_t take_number(const char **text)
{
    int64_t number = 0;
    for (*text += strspn(*text, " "); strchr("0123456789,", **text) && **text; ++*text)
        number = **text == ',' ? number : 10 * number + (**text - '0');
    return number;
}

/* A row is "BYTES COUNT NAME  [MODULE]", and large strings and arrays have rows of their own. It
 * spells generic, nested and primitive types in its own way, so those count only in the total. Its
 * own total also counts the nodes that it makes up for roots. */
static json_t *plain_types_in(const char *text, int64_t *total)
{
    json_t *counts = doc_make("{}");
    assert_contains(text, "Count  Type\n");
    for (const char *row = strstr(text, "Count  Type\n"); (row = strchr(row, '\n')) && *++row;) {
        take_number(&row);
        int64_t count = take_number(&row);
        row += strspn(row, " ");
        const char *name = textf("%.*s", (int)strcspn(row, " \n"), row);
        *total += count;
        name = strcmp(name, "System.String") == 0 ? "string" : name;
        if (count > 0 && !strpbrk(name, "<[+"))
            json_object_set_new(
                counts, name,
                json_integer(json_integer_value(json_object_get(counts, name)) + count));
    }
    return counts;
}

struct child *heap_start_gcdump(const struct app *app)
{
    return child_start(.command = LIST(DOTNET_10, "--roll-forward", "Major", DOTNET_GCDUMP,
                                       "report", "-p", textf("%d", app->child->pid)),
                       .environment =
                           LIST(textf("TMPDIR=%s", app->tmpdir), "DOTNET_EnableDiagnostics=0",
                                "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1"),
                       .log_output = true);
}

static const char *run_gcdump(const struct app *app)
{
    struct child *child = heap_start_gcdump(app);
    assert_int_equal(child_wait(child), 0);
    return child_log(child);
}

static const char *lines_with(const char *text, const char *part)
{
    const char *found = "";
    for (char *rest = textf("%s", text), *line; (line = strsep(&rest, "\n"));)
        found = strstr(line, part) ? textf("%s%s\n", found, line) : found;
    return found;
}

static int64_t count_on_stacks(json_t *report)
{
    json_t *roots = doc_find(report, "tree.children");
    for (size_t i = 0; i < json_array_size(roots); i++)
        if (strstr(doc_text(json_array_get(roots, i), "method"), "may be stale"))
            return doc_integer(json_array_get(roots, i), "count");
    return 0;
}

/* Its first session makes the app set up its event sources, which is done only after the dump.
 * And it counts garbage that waits for a finalizer. */
json_t *heap_compare_with_gcdump(struct sidecar *sidecar, struct app *app, bool has_stale_words)
{
    run_gcdump(app);
    app_expect(app, "Settle", "ok");
    const char *text = run_gcdump(app);
    struct capture *capture = heap_capture(sidecar, "{'kind':'heap','max_pause':'8s'}");
    json_t *report = capture_report(capture);
    int64_t total = 0, apart = 0, compared = 0;
    const char *name, *differences = "";
    json_t *count, *counts = plain_types_in(text, &total);
    json_object_foreach (counts, name, count) {
        json_t *type = heap_find_type(report, name);
        int64_t difference = (type ? doc_integer(type, "count") : 0) - json_integer_value(count);
        if (!type && strchr(name, '.') == strrchr(name, '.'))
            continue;
        compared += json_integer_value(count);
        apart += llabs(difference);
        if (difference != 0)
            differences = textf("%s %s %+lld", differences, name, (long long)difference);
    }
    int64_t objects = doc_integer(report, "objects");
    print_message(
        "dotnet-gcdump has %lld objects and we have %lld; of %lld compared by type, %lld differ\n",
        (long long)total, (long long)objects, (long long)compared, (long long)apart);
    int64_t stale = has_stale_words ? count_on_stacks(report) : 0;
    print_message("%lld of ours are allowed for as marked \"may be stale\"\n", (long long)stale);
    if (compared < total / 4 || stale > total / 100 || apart > compared / 1000 + stale ||
        objects < total - total / 1000 || objects > total + total / 1000 + stale)
        failf("the counts do not agree with dotnet-gcdump's:%s\nStacks alone hold:\n%s",
              differences, lines_with(capture_report_as(capture, "folded"), "may be stale"));
    return report;
}

pid_t heap_find_child(const struct app *app)
{
    glob_t found;
    pid_t child = 0;
    assert_int_equal(glob("/proc/[0-9]*/stat", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char line[512] = "";
        FILE *file = fopen(found.gl_pathv[i], "re");
        const char *end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
        if (end && strtol(end + strlen(") S "), NULL, 10) == app->child->pid)
            child = (pid_t)strtol(line, NULL, 10);
        if (file)
            fclose(file);
    }
    globfree(&found);
    return child;
}
