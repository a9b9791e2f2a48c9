/* All that the API needs from the agent, with no HTTP in it. Any thread may call, many at once.
 * A returned json_t is the caller's; NULL means that err is filled.
 * `process` is an id, a pid, a name or "default". */
#pragma once

#include "agent/captures/stream.h"
#include "agent/history/history.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

#include <jansson.h>

struct string_list {
    const char **items;
    size_t count;
};

/* Borrowed until agent_close. */
struct agent_options {
    const char *data_dir;           /* exists, and is writable */
    struct string_list socket_dirs; /* empty for the default search */
    const char *diagnostic_port;    /* NULL for none */
    struct string_list redact, unredact;
    struct string_list symbol_dirs;
    bool no_symbols;
    struct reader profiler_library;
    uint64_t max_store_bytes;
    bool runs_rules;        /* a command's own agent only lists and changes them */
    const char *rules_file; /* NULL for none */
    int64_t history_ms;     /* 0 for none; only where it runs rules */
};

struct agent;

MUST_USE struct agent *agent_open(const struct agent_options *options, struct error *err);
/* Ends all captures, removes their probes and wakes every waiting call and stream. Calls that come
 * later fail or end at once. */
void agent_shut_down(struct agent *agent);
void agent_close(struct agent *agent); /* accepts NULL; no call or stream may be left */

/* The limits that /v1/info shows. */
json_t *agent_limits(const struct agent *agent);
/* Its `settings`: the options that decide what is captured and shown, where they are not the
 * default, under the names of their flags. */
json_t *agent_settings(const struct agent *agent);
json_t *agent_settings_of(const struct agent_options *options);

MUST_USE bool agent_write_metrics(struct agent *agent, struct writer *out, struct error *err);

json_t *agent_list_processes(struct agent *agent, struct error *err);
json_t *agent_get_process(struct agent *agent, const char *process, struct error *err);
json_t *agent_attach(struct agent *agent, const char *process, struct error *err);
json_t *agent_list_modules(struct agent *agent, const char *process, struct error *err);
json_t *agent_detach(struct agent *agent, const char *process, struct error *err);
/* `changes` is a PATCH's body, or NULL only to read them. */
json_t *agent_change_masks(struct agent *agent, const char *process, const json_t *changes,
                           struct error *err);
json_t *agent_search_methods(struct agent *agent, const char *process, const char *query,
                             size_t limit, struct error *err);

/* Returns the capture once it is armed. Its "id" is a string that is safe in a URL. */
json_t *agent_start_capture(struct agent *agent, const json_t *request, struct error *err);
/* `rule` is a name and `before` an id, or NULL. */
json_t *agent_list_captures(struct agent *agent, const char *rule, size_t limit, const char *before,
                            struct error *err);
json_t *agent_get_capture(struct agent *agent, const char *id, struct error *err);
json_t *agent_stop_capture(struct agent *agent, const char *id, struct error *err);
MUST_USE bool agent_delete_capture(struct agent *agent, const char *id, struct error *err);

json_t *agent_list_rules(struct agent *agent, struct error *err);
json_t *agent_get_rule(struct agent *agent, const char *name, struct error *err);
/* Adds or replaces it. Its "name" is safe in a URL. */
json_t *agent_put_rule(struct agent *agent, const json_t *rule, bool *is_new, struct error *err);
MUST_USE bool agent_delete_rule(struct agent *agent, const char *name, struct error *err);

json_t *agent_list_history(struct agent *agent, struct error *err);
MUST_USE bool agent_write_history(struct agent *agent, const struct history_query *query,
                                  struct writer *out, struct error *err);

/* Results are read as streams: see agent/captures/stream.h. */
struct stream *agent_open_events(struct agent *agent, const char *id,
                                 const struct event_query *query, struct error *err);
/* With `wait`, the stream gives nothing until the capture has ended. */
struct stream *agent_open_report(struct agent *agent, const char *id, enum output_format format,
                                 bool wait, struct error *err);
struct stream *agent_open_export(struct agent *agent, const char *id, bool with_types,
                                 struct error *err);
