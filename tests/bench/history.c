/* What `--history 15m` costs the agent beside a service under load, and how long its reports take.
 *
 * The rows share one recording, of one whole capture of each kind with the start of the next. The
 * store's size is worked out from that, and longer histories are copies of it at earlier times. */
#include "agent/recording/timed_amounts.h"
#include "agent/render/times.h"
#include "agent/store/capture_id.h"
#include "agent/support/file.h"
#include "tests/bench/commands.h"
#include "tests/support/service.h"

#include <dirent.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CONNECTIONS = 8,
    KINDS = 4,
    LENGTH_S = 15 * 60,
};

static struct recorded {
    double agent_percent, agent_mb, store_mb;
    struct period period;
    struct writer cpu_file, owner_file;
} recorded;

static json_t *list_captures(struct sidecar *sidecar)
{
    return doc_find(sidecar_get(sidecar, "/v1/captures?rule=@history"), "captures");
}

static double megabytes_of(const struct sidecar *sidecar, json_t *capture)
{
    const char *du = child_run(.command = LIST("sh", "-c",
                                               textf("du -cb %s/captures/%s* | tail -1",
                                                     sidecar->data_dir, doc_text(capture, "id"))));
    return strtod(du, NULL) / 1e6;
}

static void keep_cpu_capture(const struct sidecar *sidecar, json_t *capture)
{
    const char *path = textf("%s/captures/%s.sqlite", sidecar->data_dir, doc_text(capture, "id"));
    struct error err;
    recorded.period = (struct period){times_read_rfc3339(doc_text(capture, "started")),
                                      times_read_rfc3339(doc_text(capture, "ended"))};
    assert_true(file_read(path, SIZE_MAX / 2, &recorded.cpu_file, &err) &&
                file_read(textf("%s-owner", path), PATH_MAX, &recorded.owner_file, &err));
}

static size_t count_ended(json_t *captures)
{
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(captures); i++)
        count += strcmp(doc_text(json_array_get(captures, i), "state"), "done") == 0;
    return count;
}

static void *record(const void *settings)
{
    if (recorded.cpu_file.size > 0)
        return (void *)settings;
    struct service *service = service_start(NULL);
    service_start_load(service, CONNECTIONS);
    struct sidecar *sidecar = sidecar_start(service->app, .flags = LIST("--history", "15m"));
    wait_until(json_array_size(list_captures(sidecar)) == KINDS);
    int64_t length_s = doc_integer(list_captures(sidecar), "[0].request.duration");
    /* What is done once, such as reading the assemblies, is over by then. */
    sleep(10);
    int64_t cpu_ns = command_cpu_ns(sidecar->child), begin_ns = clock_monotonic_ns();
    sleep((unsigned)length_s);
    recorded.agent_percent = 100 * (double)(command_cpu_ns(sidecar->child) - cpu_ns) /
                             (double)(clock_monotonic_ns() - begin_ns);
    recorded.agent_mb = command_megabytes(sidecar->child, "VmRSS");
    service_stop_load(service);

    json_t *captures = list_captures(sidecar);
    assert_int_equal(count_ended(captures), KINDS);
    for (size_t i = 0; i < json_array_size(captures); i++) {
        json_t *capture = json_array_get(captures, i);
        bool has_ended = strcmp(doc_text(capture, "state"), "done") == 0;
        /* A capture is kept until its end is that old, and the next may be nearly over by then. */
        double copies = has_ended ? (double)LENGTH_S / (double)length_s + 1 : 1;
        recorded.store_mb += copies * megabytes_of(sidecar, capture);
        if (has_ended && strcmp(doc_text(capture, "kind"), "cpu") == 0)
            keep_cpu_capture(sidecar, capture);
    }
    sidecar_stop(sidecar);
    app_stop(service->app);
    return (void *)settings;
}

static double figure(void *place)
{
    return *(const double *)place;
}

/* An SQL function: a row of definitions, with its timed amounts moved by that much. */
static void shift_amounts(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct writer row = {0};
    writer_bytes(&row, sqlite3_value_blob(values[0]), (size_t)sqlite3_value_bytes(values[0]));
    for (struct reader blocks = writer_contents(&row); blocks.left > 0;) {
        struct reader definition = reader_block(&blocks);
        bool has_amounts = reader_u8(&definition) == DEFINITION_AMOUNTS;
        reader_u32(&definition);
        for (struct timed_amount each; has_amounts && definition.left > 0;) {
            uint8_t *place = row.data + (definition.next - row.data);
            reader_copy(&definition, &each, sizeof each);
            each.wall_ns += sqlite3_value_int64(values[1]);
            memcpy(place, &each, sizeof each);
        }
    }
    sqlite3_result_blob(context, row.data, (int)row.size, free);
}

static const char *time_text(int64_t wall_ns)
{
    struct writer text = writer_fixed(fixture_allocate(64), 64);
    times_write_rfc3339(&text, wall_ns);
    return writer_as_text(&text);
}

static void store_copy(const char *folder, int64_t shift_ns)
{
    const struct period period = {recorded.period.from_ns + shift_ns,
                                  recorded.period.to_ns + shift_ns};
    const char *path =
        textf("%s/%s.sqlite", folder, capture_id_at(period.from_ns / NS_PER_MS).text);
    struct error err;
    assert_true(file_write_private(path, recorded.cpu_file.data, recorded.cpu_file.size, &err) &&
                file_write_private(textf("%s-owner", path), recorded.owner_file.data,
                                   recorded.owner_file.size, &err));
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    sqlite3_create_function(db, "shift", 2, SQLITE_UTF8, NULL, shift_amounts, NULL, NULL);
    const char *sql =
        textf("UPDATE definitions SET body = shift(body, %lld);"
              "UPDATE documents SET body = json_set(body, '$.started', '%s', "
              "'$.ended', '%s') WHERE body LIKE '%%\"started\"%%'",
              (long long)shift_ns, time_text(period.from_ns), time_text(period.to_ns));
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

struct reader_of_history {
    struct sidecar *sidecar;
    const char *path;
};

static void *store_minutes(const void *minutes)
{
    record(NULL);
    int64_t wanted_ns = *(const int *)minutes * (60 * NS_PER_S);
    int64_t length_ns = recorded.period.to_ns - recorded.period.from_ns;
    const char *data_dir = fixture_folder("data"), *folder = textf("%s/captures", data_dir);
    assert_int_equal(mkdir(folder, 0700), 0);
    for (int64_t shift_ns = 0; shift_ns < wanted_ns; shift_ns += length_ns)
        store_copy(folder, -shift_ns);
    struct reader_of_history *self = fixture_allocate(sizeof *self);
    self->sidecar = sidecar_start(NULL, .socket_dir = fixture_folder("none"), .data_dir = data_dir,
                                  .flags = LIST("--max-store", "1G"));
    self->path = textf("/v1/processes/default/history/cpu?from=%s",
                       time_text(recorded.period.to_ns - wanted_ns));
    json_t *report = sidecar_get(self->sidecar, "%s", self->path);
    assert_int_equal(doc_integer(report, "wall_ns"), wanted_ns);
    assert_true(doc_integer(report, "total_ns") > wanted_ns / 10);
    return self;
}

static double report_ms(void *state)
{
    const struct reader_of_history *self = state;
    int64_t begin_ns = clock_monotonic_ns();
    assert_int_equal(command_count_lines(self->sidecar, self->path), 1);
    return (double)(clock_monotonic_ns() - begin_ns) / NS_PER_MS;
}

#define FIGURE(member)                                                                             \
    {                                                                                              \
        "--history 15m", record, figure, &recorded.member                                          \
    }
#define REPORT(name, minutes)                                                                      \
    {                                                                                              \
        name, store_minutes, report_ms, &(const int)                                               \
        {                                                                                          \
            minutes                                                                                \
        }                                                                                          \
    }

const struct row history_rows[] = {
    {"history.agent.cpu", "%", FIGURE(agent_percent), {0}, GOAL_AT_MOST, 0.5},
    {"history.agent.memory", "MB", FIGURE(agent_mb), {0}, GOAL_NONE, 0},
    {"history.store", "MB", FIGURE(store_mb), {0}, GOAL_AT_MOST, 20},
    {"history.report", "ms", REPORT("15 minutes", 15), {0}, GOAL_AT_MOST, 1000},
    {"history.report.long", "ms", REPORT("150 minutes", 150), REPORT("15 minutes", 15),
     GOAL_RATIO_AT_MOST, 13},
    {0},
};
