#include "agent/agent.h"

#include "agent/captures/listing.h"
#include "agent/captures/stored_capture.h"
#include "agent/methods/module_list.h"
#include "agent/methods/search.h"
#include "agent/monitoring/features.h"
#include "agent/monitoring/metrics.h"
#include "agent/processes/attach.h"
#include "agent/processes/command_line.h"
#include "agent/processes/port.h"
#include "agent/processes/port_checkup.h"
#include "agent/render/members.h"
#include "agent/rules/rules.h"
#include "agent/support/document.h"
#include "agent/targets/readings.h"
#include "agent/targets/targets.h"
#include "profiler/shared/base/clock.h"

#include <stdlib.h>

enum {
    /* How long the apps get to confirm the end of their captures, of the two seconds that a
     * shutdown may take. Closing their sockets then removes the probes as well. */
    SHUTDOWN_TIMEOUT_MS = 700
};

struct agent {
    const struct agent_options *options;
    struct writer redact, unredact;
    struct secret_names secrets;
    struct registry *registry;
    struct targets *targets;
    struct rules *rules;
};

static struct reader pack_words(struct writer *out, struct string_list words)
{
    for (size_t i = 0; i < words.count; i++)
        writer_string(out, words.items[i]);
    return writer_contents(out);
}

static bool open_port(struct agent *agent, const struct agent_options *options, struct error *err)
{
    if (!port_open(options->diagnostic_port, options->profiler_library, rules_greeter(agent->rules),
                   err))
        return false;
    port_checkup_start(options->data_dir, options->profiler_library);
    return true;
}

static bool open_parts(struct agent *agent, const struct agent_options *options, struct error *err)
{
    struct targets_options reach = {
        .folders = options->socket_dirs.items,
        .folder_count = options->socket_dirs.count,
        .library = options->profiler_library,
        .symbols = {options->symbol_dirs.items, options->symbol_dirs.count, options->no_symbols},
        .redaction = {pack_words(&agent->redact, options->redact),
                      pack_words(&agent->unredact, options->unredact)}};
    if (agent->redact.failed || agent->unredact.failed ||
        !secret_names_load(&agent->secrets, reach.redaction.redact, reach.redaction.unredact))
        return error_out_of_memory(err);
    agent->registry = registry_open(options->data_dir, options->max_store_bytes, err);
    agent->targets = agent->registry ? targets_open(&reach, err) : NULL;
    if (agent->targets)
        agent->rules = rules_open(options->data_dir, agent->registry, agent->targets, err);
    return agent->rules &&
           (!options->history_ms || history_start(agent->rules, options->history_ms, err)) &&
           (!options->runs_rules || rules_load(agent->rules, options->rules_file, err)) &&
           (!options->diagnostic_port || open_port(agent, options, err)) &&
           (!options->runs_rules || rules_start(agent->rules, err));
}

struct agent *agent_open(const struct agent_options *options, struct error *err)
{
    struct agent *agent = calloc(1, sizeof *agent);
    if (!agent) {
        error_out_of_memory(err);
        return NULL;
    }
    agent->options = options;
    if (!open_parts(agent, options, err)) {
        agent_close(agent);
        return NULL;
    }
    return agent;
}

void agent_shut_down(struct agent *agent)
{
    if (agent->rules)
        rules_ask_to_stop(agent->rules);
    registry_shut_down(agent->registry, clock_deadline_ns(SHUTDOWN_TIMEOUT_MS));
    targets_cancel(agent->targets);
    registry_shut_down(agent->registry, INT64_MAX);
}

void agent_close(struct agent *agent)
{
    if (!agent)
        return;
    if (agent->targets)
        agent_shut_down(agent);
    if (agent->rules)
        rules_await_end(agent->rules);
    port_checkup_stop();
    port_close();
    rules_close(agent->rules);
    registry_close(agent->registry);
    targets_close(agent->targets);
    secret_names_free(&agent->secrets);
    writer_free(&agent->redact);
    writer_free(&agent->unredact);
    free(agent);
}

json_t *agent_limits(const struct agent *agent)
{
    return json_pack("{s:I, s:i, s:i, s:i}", "store_bytes",
                     (json_int_t)store_max_bytes(registry_store(agent->registry)),
                     "captures_per_process", CAPTURE_SLOT_COUNT, "duration_s",
                     REQUEST_MAX_DURATION_S, "rules", RULE_MAX_COUNT);
}

/* NULL for an empty list. A folder is given by its real path, so that two can be compared. */
static json_t *list_setting(struct string_list values, bool are_folders)
{
    json_t *list = values.count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < values.count; i++) {
        char path[PATH_MAX];
        bool is_resolved = are_folders && realpath(values.items[i], path);
        list = document_append(list, member_of_text(is_resolved ? path : values.items[i]));
    }
    return list;
}

json_t *agent_settings_of(const struct agent_options *options)
{
    return json_pack(
        "{s:o*, s:o*, s:o*, s:o*, s:o*}", "socket_dir", list_setting(options->socket_dirs, true),
        "redact", list_setting(options->redact, false), "unredact",
        list_setting(options->unredact, false), "symbols", list_setting(options->symbol_dirs, true),
        "no_symbols", options->no_symbols ? json_true() : NULL);
}

json_t *agent_settings(const struct agent *agent)
{
    return agent_settings_of(agent->options);
}

bool agent_write_metrics(struct agent *agent, struct writer *out, struct error *err)
{
    return metrics_write(agent->targets, registry_store(agent->registry), agent->rules, out, err);
}

static const char *mode_name(uint8_t mode)
{
    static const char *const names[] = {
        "none", [PROFILER_ATTACHED] = "attached", [PROFILER_STARTUP] = "startup",
        [PROFILER_OBSERVER] = "observer"};
    return names[mode < COUNT_OF(names) ? mode : PROFILER_ATTACHED];
}

static json_t *describe_process(struct agent *agent, const struct dotnet_process *process)
{
    const struct runtime_info *info = &process->info;
    struct error obstacle;
    bool usable = attach_check(info, &obstacle);
    struct profiler_presence presence = targets_presence(agent->targets, process);
    struct writer command = {0};
    command_line_redact(&command, &agent->secrets, info->command,
                        strlen(info->command) + 4 >= sizeof info->command);
    json_t *described = json_pack(
        "{s:s, s:I, s:s, s:s, s:s, s:s, s:s*}", "id", process->id, "pid", (json_int_t)info->pid,
        "name", info->name, "command", writer_as_text(&command), "runtime", info->version, "mode",
        mode_name(presence.mode), "reason", usable ? NULL : obstacle.detail);
    writer_free(&command);
    if (presence.chained[0])
        json_object_set_new(described, "chained",
                            json_pack("{s:s, s:s*}", "library", presence.chained, "failure",
                                      presence.chain_failure[0] ? presence.chain_failure : NULL));
    return described;
}

json_t *agent_list_processes(struct agent *agent, struct error *err)
{
    struct discovery found;
    json_t *result = NULL;
    if (targets_discover(agent->targets, &found, err)) {
        json_t *processes = json_array();
        for (size_t i = 0; i < found.count; i++)
            json_array_append_new(processes, describe_process(agent, &found.processes[i]));
        struct error absence;
        if (found.count == 0)
            discovery_explain(&found, &absence);
        result = document_checked(json_pack("{s:o, s:s*}", "processes", processes, "hint",
                                            found.count == 0 ? absence.detail : NULL),
                                  err);
    }
    discovery_free(&found);
    return result;
}

static json_t *describe_with_vitals(struct agent *agent, const struct dotnet_process *process,
                                    struct error *err)
{
    /* The mode is read last, because a detach may end while the vitals are awaited. */
    struct target *target = targets_hold(agent->targets, process->id);
    struct vitals vitals;
    bool has_vitals = target && readings_vitals(target, &vitals);
    target_release(target);
    json_t *description = document_checked(describe_process(agent, process), err);
    if (description && has_vitals)
        json_object_set_new(description, "vitals", readings_vitals_json(&vitals));
    return description;
}

json_t *agent_get_process(struct agent *agent, const char *process, struct error *err)
{
    struct dotnet_process found;
    if (!targets_find(agent->targets, process, &found, err))
        return NULL;
    return describe_with_vitals(agent, &found, err);
}

json_t *agent_attach(struct agent *agent, const char *process, struct error *err)
{
    struct target *target = targets_attach(agent->targets, process, err);
    json_t *result = target ? describe_with_vitals(agent, &target->process, err) : NULL;
    target_release(target);
    return result;
}

json_t *agent_list_modules(struct agent *agent, const char *process, struct error *err)
{
    struct target *target = targets_attach(agent->targets, process, err);
    if (!target)
        return NULL;
    json_t *list = module_list_describe(target_borrow_catalog(target), err);
    target_return_catalog(target);
    target_release(target);
    return list;
}

json_t *agent_detach(struct agent *agent, const char *process, struct error *err)
{
    struct dotnet_process found;
    if (!targets_find(agent->targets, process, &found, err))
        return NULL;
    if (targets_presence(agent->targets, &found).mode != 0) {
        struct target *target = targets_attach(agent->targets, found.id, err);
        bool detached = target && target_detach(target, err);
        target_release(target);
        if (!detached)
            return NULL;
    }
    return document_checked(describe_process(agent, &found), err);
}

/* The profiler has ended them. This waits until their events are stored. */
static void await_users(struct agent *agent, const json_t *feature)
{
    const json_t *users = json_object_get(feature, "used_by");
    struct error deleted;
    for (size_t i = 0; i < json_array_size(users); i++)
        registry_stop(agent->registry, json_string_value(json_array_get(users, i)), &deleted);
}

static json_t *change_masks(struct agent *agent, struct target *target,
                            const struct mask_changes *changes, struct error *err)
{
    if (!memchr(changes->settings, SETTING_OFF, sizeof changes->settings))
        return masks_change(target, changes, err);

    json_t *before = masks_change(target, NULL, err);
    json_t *after = before ? masks_change(target, changes, err) : NULL;
    for (size_t i = 0; after && i < FEATURE_COUNT; i++)
        if (changes->settings[i] == SETTING_OFF)
            await_users(agent, json_object_get(before, feature_names[i]));
    json_decref(before);
    return after;
}

json_t *agent_change_masks(struct agent *agent, const char *process, const json_t *changes,
                           struct error *err)
{
    struct mask_changes wanted;
    if (changes && !masks_parse_changes(changes, &wanted, err))
        return NULL;
    struct target *target = targets_attach(agent->targets, process, err);
    if (!target)
        return NULL;
    json_t *masks =
        changes ? change_masks(agent, target, &wanted, err) : masks_change(target, NULL, err);
    target_release(target);
    return masks;
}

json_t *agent_search_methods(struct agent *agent, const char *process, const char *query,
                             size_t limit, struct error *err)
{
    struct target *target = targets_attach(agent->targets, process, err);
    if (!target)
        return NULL;
    json_t *found = search_methods(target_borrow_catalog(target), query, limit, err);
    target_return_catalog(target);
    target_release(target);
    return found;
}

static json_t *read_capture(struct agent *agent, const char *id, bool catch_up, struct error *err)
{
    struct stored_capture stored;
    json_t *capture = NULL;
    if (stored_capture_open(&stored, agent->registry, id, err)) {
        if (catch_up)
            stored_capture_catch_up(&stored, DEMAND_SUMMARY);
        capture = stored_capture_describe(&stored, NULL, err);
    }
    stored_capture_close(&stored);
    return capture;
}

json_t *agent_start_capture(struct agent *agent, const json_t *request, struct error *err)
{
    struct capture_request parsed;
    struct capture_id id;
    struct target *target = capture_request_parse(&parsed, request, err)
                                ? parsed.kind->source->reach(agent->targets, parsed.process, err)
                                : NULL;
    bool started = target && registry_start(agent->registry, &parsed, target, &id, err);
    target_release(target);
    capture_request_free(&parsed);
    return started ? read_capture(agent, id.text, false, err) : NULL;
}

json_t *agent_list_captures(struct agent *agent, const char *rule, size_t limit, const char *before,
                            struct error *err)
{
    return listing_page(agent->registry, rule, limit, before, err);
}

json_t *agent_get_capture(struct agent *agent, const char *id, struct error *err)
{
    return read_capture(agent, id, true, err);
}

json_t *agent_stop_capture(struct agent *agent, const char *id, struct error *err)
{
    return registry_stop(agent->registry, id, err) ? read_capture(agent, id, false, err) : NULL;
}

bool agent_delete_capture(struct agent *agent, const char *id, struct error *err)
{
    return registry_delete(agent->registry, id, err);
}

json_t *agent_list_rules(struct agent *agent, struct error *err)
{
    return rules_list(agent->rules, err);
}

json_t *agent_get_rule(struct agent *agent, const char *name, struct error *err)
{
    return rules_get(agent->rules, name, err);
}

json_t *agent_put_rule(struct agent *agent, const json_t *rule, bool *is_new, struct error *err)
{
    return rules_put(agent->rules, rule, is_new, err);
}

bool agent_delete_rule(struct agent *agent, const char *name, struct error *err)
{
    return rules_delete(agent->rules, name, err);
}

json_t *agent_list_history(struct agent *agent, struct error *err)
{
    return history_list(agent->registry, agent->options->history_ms, err);
}

bool agent_write_history(struct agent *agent, const struct history_query *query, struct writer *out,
                         struct error *err)
{
    return history_write_report(agent->registry, agent->options->history_ms, query, out, err);
}

struct stream *agent_open_events(struct agent *agent, const char *id,
                                 const struct event_query *query, struct error *err)
{
    return stream_open_events(agent->registry, id, query, err);
}

struct stream *agent_open_report(struct agent *agent, const char *id, enum output_format format,
                                 bool wait, struct error *err)
{
    return stream_open_report(agent->registry, id, format, wait, err);
}

struct stream *agent_open_export(struct agent *agent, const char *id, bool with_types,
                                 struct error *err)
{
    return stream_open_export(agent->registry, id, with_types, err);
}
