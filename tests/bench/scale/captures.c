/* A store with many finished captures. Only the agent's CPU time counts. */
#include "tests/bench/scale/scale.h"

enum {
    REQUESTS = 20,
    FILE_KB = 20, /* of a capture with no events */
};

static double agent_ms(const struct sized *self)
{
    return (double)command_cpu_ns(self->sidecar->child) / NS_PER_MS;
}

static struct capture *add_capture(const struct sized *self)
{
    struct capture *capture = capture_start(self->sidecar, "{'kind':'gc'}");
    assert_json(capture_stop(capture), "state", "'done'");
    return capture;
}

static void add_and_forget(void *self)
{
    add_capture(self);
}

static void restart(struct sized *self, const char *max_store)
{
    sidecar_stop(self->sidecar);
    self->sidecar = sidecar_start(self->app, .data_dir = self->sidecar->data_dir,
                                  .flags = LIST("--max-store", max_store));
}

static void *prepare(const void *size)
{
    struct sized *self = sized_start(size);
    for (int i = 0; i < self->size; i++)
        fixture_scope(add_and_forget, self);
    return self;
}

static double start_up_ms(void *self)
{
    restart(self, "2G");
    return agent_ms(self);
}

static double get_ms(const struct sized *self, const char *path, const char *expected)
{
    double begin_ms = agent_ms(self);
    for (int i = 0; i < REQUESTS; i++)
        assert_contains(sidecar_get_text(self->sidecar, "%s", path), expected);
    return (agent_ms(self) - begin_ms) / REQUESTS;
}

static double first_page_ms(void *self)
{
    return get_ms(self, "/v1/captures?limit=50", "\"gc\"");
}

static double metrics_ms(void *self)
{
    return get_ms(self, "/metrics", "clrprobe_");
}

static double all_pages_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = agent_ms(self);
    size_t count = 0;
    for (const char *query = ""; query;) {
        json_t *page = sidecar_get(self->sidecar, "/v1/captures%s", query);
        const char *next = json_string_value(doc_find(page, "next"));
        count += doc_length(page, "captures");
        query = next ? textf("?before=%s", next) : NULL;
    }
    assert_int_equal(count, self->size);
    return agent_ms(self) - begin_ms;
}

static double add_and_delete_ms(void *state)
{
    const struct sized *self = state;
    double begin_ms = agent_ms(self);
    for (int i = 0; i < REQUESTS; i++)
        sidecar_call(self->sidecar, 204, "DELETE", add_capture(self)->path, NULL);
    return (agent_ms(self) - begin_ms) / REQUESTS;
}

/* The limit is just too small for the captures that there are, and one more. */
static void *prepare_full(const void *size)
{
    struct sized *self = prepare(size);
    restart(self, textf("%dK", self->size * FILE_KB));
    add_capture(self);
    return self;
}

static double evict_ms(void *state)
{
    const struct sized *self = state;
    size_t logged = strlen(child_log(self->sidecar->child));
    double begin_ms = agent_ms(self);
    for (int i = 0; i < REQUESTS; i++)
        add_capture(self);
    double used_ms = agent_ms(self) - begin_ms;
    assert_contains(child_log(self->sidecar->child) + logged, "to stay within --max-store");
    return used_ms / REQUESTS;
}

static double resident_mb(void *state)
{
    const struct sized *self = state;
    return command_megabytes(self->sidecar->child, "VmRSS");
}

static double descriptors(void *state)
{
    const struct sized *self = state;
    return (double)child_descriptor_count(self->sidecar->child);
}

#define ROW(name, unit, ...) SCALE_ROW(name, unit, 100, "captures", __VA_ARGS__)

const struct row scale_capture_rows[] = {
    ROW("captures.start", "ms", prepare, start_up_ms, LINEAR),
    ROW("captures.page", "ms", prepare, first_page_ms, FLAT),
    ROW("captures.list", "ms", prepare, all_pages_ms, LINEAR),
    ROW("captures.add", "ms", prepare, add_and_delete_ms, FLAT),
    ROW("captures.evict", "ms", prepare_full, evict_ms, FLAT),
    ROW("captures.metrics", "ms", prepare, metrics_ms, FLAT),
    ROW("captures.memory", "MB", prepare, resident_mb, 1.1),
    ROW("captures.fds", "fds", prepare, descriptors, 1),
    {0},
};
