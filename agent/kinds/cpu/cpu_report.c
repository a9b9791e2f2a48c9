#include "agent/kinds/cpu/cpu_report.h"

#include "agent/kinds/cpu/thread_times.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/render/text_table.h"
#include "agent/stacks/tree_report.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LISTED_METHODS = 20,
    LISTED_THREADS = 10,
    /* An idle runtime still uses a little: less than one part in this many of a core. */
    IDLE_DIVISOR = 200,
};

const struct weight cpu_weights[] = {{"total_ns", "self_ns", "cpu", UNIT_NANOSECONDS}, {0}};

static void write_summary(struct writer *out, const json_t *report)
{
    uint64_t total_ns = member_count(report, "total_ns"), wall_ns = member_count(report, "wall_ns");
    text_write_duration(out, (int64_t)total_ns);
    writer_text(out, " of CPU in ");
    text_write_duration(out, (int64_t)wall_ns);
    if (wall_ns > 0)
        writer_format(out, " (%.2f cores)", (double)total_ns / (double)wall_ns);
    writer_text(out, "; samples: ");
    text_write_count(out, member_count(report, "samples"));
    writer_text(out, ".\n");
    if (member_count(report, "throttled_ns") > 0) {
        writer_text(out, "The container's CPU limit held it back for ");
        text_write_duration(out, (int64_t)member_count(report, "throttled_ns"));
        writer_text(out, ".\n");
    }
}

static void write_stackless_time(struct writer *out, const json_t *report)
{
    const json_t *methods = json_object_get(report, "methods");
    uint64_t stackless_ns = 0;
    for (size_t i = 0; i < json_array_size(methods); i++) {
        const json_t *method = json_array_get(methods, i);
        if (strncmp(member_text(method, "method"), NO_STACK_PREFIX, strlen(NO_STACK_PREFIX)) == 0)
            stackless_ns += member_count(method, "self_ns");
    }
    if (stackless_ns == 0)
        return;
    text_write_duration(out, (int64_t)stackless_ns);
    writer_text(out, " of it has no stacks: it is from the clocks of threads that were not "
                     "sampled.\n");
}

static void add_time(struct text_table *table, uint64_t time_ns, const json_t *report)
{
    char share[32];
    snprintf(share, sizeof share, "%.1f%%",
             100.0 * (double)time_ns / (double)member_count(report, "total_ns"));
    text_table_text(table, share);
    text_table_duration(table, (int64_t)time_ns);
}

static void write_methods(struct writer *out, const json_t *report)
{
    const json_t *methods = json_object_get(report, "methods");
    struct text_table table = {0};
    text_table_headings(&table, (const char *[]){"self", "", "total", "", "method", NULL});
    for (size_t i = 0; i < MIN_OF(json_array_size(methods), LISTED_METHODS); i++) {
        const json_t *method = json_array_get(methods, i);
        if (member_count(method, "self_ns") == 0)
            break;
        add_time(&table, member_count(method, "self_ns"), report);
        add_time(&table, member_count(method, "total_ns"), report);
        text_table_text(&table, member_text(method, "method"));
        text_table_end_row(&table);
    }
    writer_u8(out, '\n');
    text_table_finish(&table, out);
}

static void write_threads(struct writer *out, const json_t *report)
{
    const json_t *threads = json_object_get(report, "threads");
    size_t listed = MIN_OF(json_array_size(threads), LISTED_THREADS);
    struct text_table table = {0};
    text_table_headings(&table, (const char *[]){"total", "", "thread", NULL});
    for (size_t i = 0; i < listed; i++) {
        const json_t *thread = json_array_get(threads, i);
        char label[64];
        snprintf(label, sizeof label, "%" PRIu64 " %s", member_count(thread, "id"),
                 member_text(thread, "name"));
        add_time(&table, member_count(thread, "total_ns"), report);
        text_table_text(&table, label);
        text_table_end_row(&table);
    }
    writer_u8(out, '\n');
    text_table_finish(&table, out);
    if (member_count(report, "thread_count") > listed)
        writer_format(out, "(and %" PRIu64 " more)\n",
                      member_count(report, "thread_count") - listed);
}

void cpu_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    write_summary(out, report);
    uint64_t total_ns = member_count(report, "total_ns");
    if (total_ns > 0) {
        write_stackless_time(out, report);
        write_methods(out, report);
        write_threads(out, report);
        writer_u8(out, '\n');
        tree_report_write_text(out, cpu_weights, json_object_get(report, "tree"));
    }
    /* Until the capture has finished, the total can lack much of the process's time. */
    if (strcmp(member_text(capture, "state"), "done") == 0 &&
        total_ns <= member_count(report, "wall_ns") / IDLE_DIVISOR)
        writer_text(out, "The app was idle. If it is slow, a `stacks` capture shows what it waits "
                         "for.\n");
}
