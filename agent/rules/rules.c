#include "agent/rules/rules.h"

#include "agent/rules/assignment.h"
#include "agent/rules/retention.h"
#include "agent/rules/runner.h"
#include "agent/support/document.h"
#include "agent/support/log.h"
#include "agent/support/own_counters.h"
#include "agent/support/watched_file.h"
#include "profiler/shared/base/clock.h"

enum {
    ROUND_MS = 500,
    RUNNERS_POLL_MS = 2,
    /* A search of all visible processes is slower on a busy host. It may take 0.2% of a core. */
    SEARCH_REST_FACTOR = 500,
    MAX_SEARCH_REST_MS = 5000,
    RETENTION_MS = 5000, /* while no capture starts or ends */
};

struct rules {
    struct rule_services services;
    pthread_t thread;
    bool is_loaded, has_thread;

    /* The thread's own. The file's path never changes. */
    struct watched_file file;
    uint64_t version, capture_changes;
    int64_t search_due_ns, retention_due_ns;

    struct monitor monitor; /* guards the rest */
    struct VECTOR(struct runner *) runners;
    struct error file_error; /* empty for none */
    json_t
        *greeted; /* by id: the processes that wait for their rules, and have not been found yet */
    bool is_awake, is_stopping;
};

struct rules *rules_open(const char *data_dir, struct registry *registry, struct targets *targets,
                         struct error *err)
{
    struct rule_set *set = rule_set_open(data_dir, err);
    struct rules *rules = set ? malloc(sizeof *rules) : NULL;
    if (!rules) {
        rule_set_close(set);
        error_out_of_memory(err);
        return NULL;
    }
    *rules = (struct rules){.services = {set, registry, targets},
                            .monitor = MONITOR_INITIALIZER,
                            .greeted = json_object()};
    retention_remove_old_triggers(registry_store(registry));
    return rules;
}

/* With no path, the rules that an earlier agent had from a file are deleted. */
static bool load_file(struct rules *rules, struct error *err)
{
    struct watched_file *file = &rules->file;
    struct rule_list list = {0};
    bool is_loaded =
        watched_file_check(file, err) &&
        (((!file->path || rules_file_parse(writer_contents(&file->contents), &list, err)) &&
          rule_set_put_file(rules->services.set, &list, err)) ||
         error_wrap(err, "%.300s", file->path));
    if (is_loaded && file->path)
        log_line("%s: %zu %s in force", file->path, list.count,
                 list.count == 1 ? "rule is" : "rules are");
    rule_list_free(&list);
    monitor_enter(&rules->monitor);
    rules->file_error = is_loaded ? (struct error){0} : *err;
    monitor_leave(&rules->monitor);
    return is_loaded;
}

static void log_file_error(const struct error *err)
{
    log_line("the earlier rules stay in force: %s", err->detail);
}

static struct runner *find_runner(const struct rules *rules, const char *id)
{
    FOR_EACH (runner, &rules->runners)
        if (strcmp(runner_process_id(*runner), id) == 0)
            return *runner;
    return NULL;
}

static bool any_applies(const struct rule_statuses *all, const struct dotnet_process *process)
{
    FOR_EACH (status, all)
        if (rule_applies_to(status->rule, process->info.name))
            return true;
    return false;
}

/* These two are called inside the monitor. */
static void add_runner(struct rules *rules, const struct dotnet_process *process, bool waits)
{
    size_t count = rules->runners.count;
    vector_add(&rules->runners, NULL);
    struct runner *runner =
        rules->runners.failed ? NULL : runner_start(&rules->services, process, waits);
    vector_cut(&rules->runners, count + (runner != NULL));
    if (runner)
        rules->runners.at[count] = runner;
}

static void update_runners(struct rules *rules, const struct rule_statuses *all,
                           const struct discovery *found, const json_t *greeted)
{
    size_t kept = 0;
    FOR_EACH (runner, &rules->runners) {
        size_t i = 0;
        while (i < found->count && strcmp(found->processes[i].id, runner_process_id(*runner)) != 0)
            i++;
        runner_set_listed(*runner, i < found->count);
        if (runner_has_ended(*runner))
            runner_free(*runner);
        else
            rules->runners.at[kept++] = *runner;
    }
    vector_cut(&rules->runners, kept);
    for (size_t i = 0; i < found->count && !rules->is_stopping; i++) {
        const struct dotnet_process *process = &found->processes[i];
        rule_set_note_seen(rules->services.set, process);
        struct runner *runner = find_runner(rules, process->id);
        bool waits = json_object_get(greeted, process->id);
        if (runner && waits)
            runner_note_waiting(runner);
        else if (!runner &&
                 (waits || (any_applies(all, process) && !port_is_starting(process->id))))
            add_runner(rules, process, waits);
    }
}

/* NULL for none. */
static json_t *take_greeted(struct rules *rules)
{
    monitor_enter(&rules->monitor);
    json_t *greeted = json_object_size(rules->greeted) > 0 ? json_copy(rules->greeted) : NULL;
    json_object_clear(rules->greeted);
    monitor_leave(&rules->monitor);
    return greeted;
}

static void search(struct rules *rules, const struct rule_statuses *all, const json_t *greeted)
{
    int64_t begin_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    struct discovery found = {0};
    struct error ignored;
    if ((all->count == 0 && !greeted) ||
        targets_discover(rules->services.targets, &found, &ignored)) {
        monitor_enter(&rules->monitor);
        update_runners(rules, all, &found, greeted);
        monitor_leave(&rules->monitor);
    }
    discovery_free(&found);
    int64_t rest_ns = (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - begin_ns) * SEARCH_REST_FACTOR;
    rules->search_due_ns = clock_monotonic_ns() + MIN_OF(rest_ns, MAX_SEARCH_REST_MS * NS_PER_MS);
}

static void run_round(struct rules *rules)
{
    struct error err;
    if (watched_file_refresh(&rules->file, RULES_FILE_MAX_BYTES) && !load_file(rules, &err))
        log_file_error(&err);

    struct rule_set *set = rules->services.set;
    uint64_t version = rule_set_version(set);
    uint64_t capture_changes = own_counters.captures_started + own_counters.captures_ended;
    struct rule_statuses all = {0};
    bool is_listed = rule_set_list(set, &all), has_changed = version != rules->version;
    json_t *greeted = take_greeted(rules);
    if (is_listed && (has_changed || greeted || clock_monotonic_ns() >= rules->search_due_ns))
        search(rules, &all, greeted);
    json_decref(greeted);
    if (has_changed || capture_changes != rules->capture_changes ||
        clock_monotonic_ns() >= rules->retention_due_ns) {
        retention_apply(registry_store(rules->services.registry), &all);
        rules->retention_due_ns = clock_deadline_ns(RETENTION_MS);
    }
    rules->version = version;
    rules->capture_changes = capture_changes;
    rule_statuses_free(&all);
    rule_set_save(set);
}

/* False if it is time to stop. */
static bool rest(struct rules *rules)
{
    int64_t until_ns = clock_deadline_ns(ROUND_MS);
    monitor_enter(&rules->monitor);
    while (!rules->is_awake && monitor_wait_until(&rules->monitor, until_ns)) {
    }
    rules->is_awake = false;
    bool goes_on = !rules->is_stopping;
    monitor_leave(&rules->monitor);
    return goes_on;
}

static void *run(void *rules)
{
    do
        run_round(rules);
    while (rest(rules));
    return NULL;
}

bool rules_load(struct rules *rules, const char *file, struct error *err)
{
    rules->file.path = file;
    watched_file_refresh(&rules->file, RULES_FILE_MAX_BYTES);
    /* A sidecar that is restarted must come back, or its pod is not ready. */
    if (!load_file(rules, err)) {
        if (!rule_set_has_file_rules(rules->services.set))
            return false;
        log_file_error(err);
    }
    rules->is_loaded = true;
    return true;
}

/* A runtime that waits on the port has no name yet, so any rule may be for it. */
static bool is_interested(void *context)
{
    struct rules *rules = context;
    struct rule_statuses all = {0};
    bool has_any = rules->is_loaded && rule_set_list(rules->services.set, &all) && all.count > 0;
    rule_statuses_free(&all);
    return has_any;
}

static void greet(void *context, const char *id)
{
    struct rules *rules = context;
    monitor_enter(&rules->monitor);
    json_object_set_new(rules->greeted, id, json_true());
    rules->is_awake = true;
    monitor_notify(&rules->monitor);
    monitor_leave(&rules->monitor);
}

struct port_greeter rules_greeter(struct rules *rules)
{
    return (struct port_greeter){is_interested, greet, rules};
}

bool rules_start(struct rules *rules, struct error *err)
{
    int failure = pthread_create(&rules->thread, NULL, run, rules);
    rules->has_thread = failure == 0;
    return rules->has_thread ||
           error_set(err, ERR_INTERNAL, "cannot start a thread: %s", strerror(failure));
}

static void wake(struct rules *rules, bool to_stop)
{
    monitor_enter(&rules->monitor);
    rules->is_awake = true;
    rules->is_stopping |= to_stop;
    FOR_EACH (runner, &rules->runners)
        (to_stop ? runner_ask_to_stop : runner_wake)(*runner);
    monitor_notify(&rules->monitor);
    monitor_leave(&rules->monitor);
}

void rules_ask_to_stop(struct rules *rules)
{
    wake(rules, true);
}

void rules_await_end(struct rules *rules)
{
    rules_ask_to_stop(rules);
    if (rules->has_thread)
        pthread_join(rules->thread, NULL);
    FOR_EACH (runner, &rules->runners)
        runner_free(*runner);
    vector_free(&rules->runners);
}

void rules_close(struct rules *rules)
{
    if (!rules)
        return;
    json_decref(rules->greeted);
    watched_file_free(&rules->file);
    rule_set_close(rules->services.set);
    free(rules);
}

static bool are_runners_up_to(struct rules *rules, uint64_t version)
{
    monitor_enter(&rules->monitor);
    bool are_all = true;
    FOR_EACH (runner, &rules->runners)
        are_all &= runner_is_up_to(*runner, version);
    monitor_leave(&rules->monitor);
    return are_all;
}

/* So that a rule's probes are gone by the reply that deletes or replaces it. */
static void await_runners(struct rules *rules)
{
    uint64_t version = rule_set_version(rules->services.set);
    int64_t deadline_ns = clock_deadline_ns(ASSIGNMENT_STOP_MS);
    while (!are_runners_up_to(rules, version) && clock_monotonic_ns() < deadline_ns)
        clock_nap(RUNNERS_POLL_MS * NS_PER_MS);
}

/* Takes the rule, which is NULL after a failure. */
static bool put(struct rules *rules, struct rule *rule, bool *is_new, struct error *err)
{
    bool is_put = rule && rule_set_put(rules->services.set, rule, is_new, err);
    rule_release(rule);
    if (is_put)
        wake(rules, false);
    if (is_put && !*is_new)
        await_runners(rules);
    return is_put;
}

bool rules_add_built_in(struct rules *rules, const json_t *definition, int64_t max_age_ms,
                        struct error *err)
{
    struct rule_part faulty;
    struct rule *rule = rule_parse(definition, RULE_BUILT_IN, &faulty, err);
    bool is_new;
    if (rule)
        rule->max_age_ms = max_age_ms;
    return put(rules, rule, &is_new, err);
}

json_t *rules_put(struct rules *rules, const json_t *definition, bool *is_new, struct error *err)
{
    struct rule_part faulty;
    return put(rules, rule_parse(definition, RULE_FROM_API, &faulty, err), is_new, err)
               ? rules_get(rules, json_string_value(json_object_get(definition, "name")), err)
               : NULL;
}

bool rules_delete(struct rules *rules, const char *name, struct error *err)
{
    if (!rule_set_delete(rules->services.set, name, err))
        return false;
    wake(rules, false);
    await_runners(rules);
    return true;
}

json_t *rules_get(struct rules *rules, const char *name, struct error *err)
{
    return rule_set_describe(rules->services.set, name, err);
}

json_t *rules_list(struct rules *rules, struct error *err)
{
    monitor_enter(&rules->monitor);
    struct error mistake = rules->file_error;
    monitor_leave(&rules->monitor);
    return document_checked(
        json_pack("{s:o, s:s*, s:s*}", "rules", rule_set_describe_all(rules->services.set, err),
                  "file_error", *mistake.detail ? mistake.detail : NULL, "warning",
                  rules->is_loaded
                      ? NULL
                      : "rules run only while `clrprobe serve` does, on this data folder"),
        err);
}

bool rules_list_statuses(struct rules *rules, struct rule_statuses *out)
{
    return rule_set_list(rules->services.set, out);
}

int rules_file_state(struct rules *rules)
{
    monitor_enter(&rules->monitor);
    int state = rules->file.path ? !*rules->file_error.detail : -1;
    monitor_leave(&rules->monitor);
    return state;
}
