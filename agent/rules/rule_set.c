#include "agent/rules/rule_set.h"

#include "agent/render/members.h"
#include "agent/render/times.h"
#include "agent/rules/ledger.h"
#include "agent/rules/saved_rules.h"
#include "agent/support/document.h"
#include "agent/support/log.h"
#include "agent/support/nearest.h"
#include "profiler/shared/base/clock.h"

enum {
    MAX_BUILT_IN = 16,
    MAX_ENTRIES = RULE_MAX_COUNT + MAX_BUILT_IN,
};

struct entry {
    struct rule *rule;
    uint64_t fired, failures;
    int64_t last_fired_ms;
    json_t *last_error, *failed_in; /* its text and the name of its process, or NULL */
};

struct rule_set {
    const char *data_dir;
    struct error obstacle; /* why nothing may be saved, if so */

    /* Held across a change and its saving, so that those who run rules never wait for the disk. */
    pthread_mutex_t saving;
    bool has_failed_to_save;

    pthread_mutex_t lock; /* guards the rest */
    struct entry entries[MAX_ENTRIES];
    size_t count;
    json_t *ledger;
    bool is_unsaved;
    _Atomic uint64_t version;
};

static int64_t now_ms(void)
{
    return clock_wall_ns() / NS_PER_MS;
}

static struct entry *find(struct rule_set *set, const char *name)
{
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->entries[i].rule->name, name) == 0)
            return &set->entries[i];
    return NULL;
}

static size_t count_from(const struct rule_set *set, enum rule_source source)
{
    size_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->entries[i].rule->source == source;
    return count;
}

/* Takes both. */
static void set_error(struct entry *entry, json_t *text, json_t *process_name)
{
    json_decref(entry->last_error);
    json_decref(entry->failed_in);
    entry->last_error = text;
    entry->failed_in = process_name;
}

static void clear_entry(struct rule_set *set, struct entry *entry)
{
    ledger_forget_rule(set->ledger, entry->rule->name);
    set_error(entry, NULL, NULL);
    rule_release(entry->rule);
    set->version++;
}

static void remove_entry(struct rule_set *set, struct entry *entry)
{
    clear_entry(set, entry);
    set->count--;
    memmove(entry, entry + 1, (size_t)(set->entries + set->count - entry) * sizeof *entry);
}

static bool is_same(const struct entry *entry, const struct rule *rule)
{
    return entry && entry->rule->source == rule->source &&
           json_equal(entry->rule->definition, rule->definition);
}

static void put_entry(struct rule_set *set, struct rule *rule)
{
    struct entry *entry = find(set, rule->name);
    if (is_same(entry, rule))
        return;
    if (entry)
        clear_entry(set, entry);
    else
        entry = &set->entries[set->count++];
    *entry = (struct entry){.rule = rule_hold(rule)};
    set->version++;
}

static json_t *text_or_null(const json_t *saved, const char *name)
{
    return json_is_string(json_object_get(saved, name)) ? json_string(member_text(saved, name))
                                                        : NULL;
}

static void load_entry(struct rule_set *set, const json_t *saved)
{
    const json_t *definition = json_object_get(saved, "definition");
    bool is_from_file = strcmp(member_text(saved, "source"), rule_source_name(RULE_FROM_FILE)) == 0;
    enum rule_source source = is_from_file ? RULE_FROM_FILE : RULE_FROM_API;
    struct rule_part faulty;
    struct error err;
    struct rule *parsed = rule_parse(definition, source, &faulty, &err);
    struct rule *rule = parsed ? parsed : rule_make_inert(definition, source);
    if (!rule || set->count == RULE_MAX_COUNT || find(set, rule->name)) {
        rule_release(rule);
        return;
    }
    struct entry *entry = &set->entries[set->count++];
    *entry = (struct entry){rule, member_count(saved, "fired"),
                            .last_fired_ms = (int64_t)MIN_OF(member_count(saved, "last_fired_ms"),
                                                             (uint64_t)(INT64_MAX / NS_PER_MS)),
                            .last_error = text_or_null(saved, "last_error"),
                            .failed_in = text_or_null(saved, "failed_in")};
    if (parsed)
        return;
    log_line("the saved rule %s does not run: %s", rule->name, err.detail);
    set_error(entry, json_sprintf("this clrprobe cannot run it: %s", err.detail), NULL);
}

struct rule_set *rule_set_open(const char *data_dir, struct error *err)
{
    struct rule_set *set = malloc(sizeof *set);
    if (!set) {
        error_out_of_memory(err);
        return NULL;
    }
    *set = (struct rule_set){.data_dir = data_dir,
                             .saving = PTHREAD_MUTEX_INITIALIZER,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .version = 1};
    struct error why;
    json_t *saved = saved_rules_read(data_dir, &why);
    if (!saved) {
        set->obstacle = why;
        log_line("%s", why.detail);
    }
    const json_t *rules = json_object_get(saved, "rules");
    for (size_t i = 0; i < json_array_size(rules); i++)
        load_entry(set, json_array_get(rules, i));
    json_t *ledger = json_object_get(saved, "processes");
    set->ledger = json_is_object(ledger) ? json_incref(ledger) : json_object();
    json_decref(saved);
    return set;
}

void rule_set_close(struct rule_set *set)
{
    if (!set)
        return;
    rule_set_save(set);
    while (set->count > 0)
        remove_entry(set, &set->entries[set->count - 1]);
    json_decref(set->ledger);
    free(set);
}

static json_t *saved_form(const struct entry *entry)
{
    return json_pack("{s:O, s:s, s:I, s:I, s:O?, s:O?}", "definition", entry->rule->definition,
                     "source", rule_source_name(entry->rule->source), "fired",
                     (json_int_t)entry->fired, "last_fired_ms", (json_int_t)entry->last_fired_ms,
                     "last_error", entry->last_error, "failed_in", entry->failed_in);
}

/* With `saving`. It saves the set as it will be once the rule `name`, unless that is NULL, has been
 * replaced by `next` or, if that is NULL, removed. */
static bool save_with_change(struct rule_set *set, const char *name, struct rule *next,
                             struct error *err)
{
    if (*set->obstacle.detail) {
        *err = set->obstacle;
        return false;
    }
    pthread_mutex_lock(&set->lock);
    json_t *rules = json_array(), *ledger = json_deep_copy(set->ledger);
    const struct entry *changed = name ? find(set, name) : NULL;
    for (const struct entry *entry = set->entries; entry < set->entries + set->count; entry++)
        if (entry != changed && entry->rule->source != RULE_BUILT_IN)
            rules = document_append(rules, saved_form(entry));
    set->is_unsaved = false;
    pthread_mutex_unlock(&set->lock);
    if (next)
        rules = document_append(rules, saved_form(&(struct entry){.rule = next}));
    if (name)
        ledger_forget_rule(ledger, name);
    if (saved_rules_write(set->data_dir,
                          json_pack("{s:o, s:o}", "rules", rules, "processes", ledger), err))
        return true;
    pthread_mutex_lock(&set->lock);
    set->is_unsaved = true;
    pthread_mutex_unlock(&set->lock);
    err->kind = ERR_UNSUPPORTED; /* most likely, the disk is full */
    return name && error_append(err, "; the rule stays as it was");
}

void rule_set_save(struct rule_set *set)
{
    pthread_mutex_lock(&set->saving);
    pthread_mutex_lock(&set->lock);
    bool is_due = set->is_unsaved && !*set->obstacle.detail;
    pthread_mutex_unlock(&set->lock);
    struct error err;
    bool has_failed = is_due && !save_with_change(set, NULL, NULL, &err);
    if (has_failed && !set->has_failed_to_save)
        log_line("what the rules have done is not saved: %s", err.detail);
    set->has_failed_to_save = has_failed;
    pthread_mutex_unlock(&set->saving);
}

static bool check_not_from_file(const struct entry *entry, struct error *err)
{
    return !entry || entry->rule->source != RULE_FROM_FILE ||
           error_set(err, ERR_UNSUPPORTED,
                     "the rule \"%s\" comes from the file of --rules; change it there",
                     entry->rule->name);
}

static bool check_room(const struct rule_set *set, enum rule_source source, struct error *err)
{
    size_t built_in = count_from(set, RULE_BUILT_IN);
    return (source == RULE_BUILT_IN ? built_in < MAX_BUILT_IN
                                    : set->count - built_in < RULE_MAX_COUNT) ||
           error_set(err, ERR_UNSUPPORTED, "there are %d rules, which is the most; delete one",
                     RULE_MAX_COUNT);
}

bool rule_set_put(struct rule_set *set, struct rule *rule, bool *is_new, struct error *err)
{
    pthread_mutex_lock(&set->saving);
    pthread_mutex_lock(&set->lock);
    const struct entry *old = find(set, rule->name);
    bool is_put = old ? check_not_from_file(old, err) : check_room(set, rule->source, err);
    bool needs_saving = rule->source != RULE_BUILT_IN && !is_same(old, rule);
    *is_new = !old;
    pthread_mutex_unlock(&set->lock);

    is_put = is_put && (!needs_saving || save_with_change(set, rule->name, rule, err));
    pthread_mutex_lock(&set->lock);
    if (is_put)
        put_entry(set, rule);
    pthread_mutex_unlock(&set->lock);
    pthread_mutex_unlock(&set->saving);
    return is_put;
}

static struct entry *find_for_client(struct rule_set *set, const char *name, struct error *err)
{
    struct nearest search = {.typed = name};
    for (struct entry *entry = set->entries; entry < set->entries + set->count; entry++) {
        if (entry->rule->source == RULE_BUILT_IN)
            continue;
        if (strcmp(entry->rule->name, name) == 0)
            return entry;
        nearest_consider(&search, entry->rule->name);
    }
    error_set(err, ERR_NOT_FOUND, "there is no rule \"%.64s\"; ", name);
    if (search.best)
        error_append(err, "did you mean \"%s\"?", search.best);
    else
        error_append(err, "GET /v1/rules lists them");
    return NULL;
}

bool rule_set_delete(struct rule_set *set, const char *name, struct error *err)
{
    pthread_mutex_lock(&set->saving);
    pthread_mutex_lock(&set->lock);
    struct entry *entry = find_for_client(set, name, err);
    bool is_deleted = entry && check_not_from_file(entry, err);
    pthread_mutex_unlock(&set->lock);

    is_deleted = is_deleted && save_with_change(set, name, NULL, err);
    pthread_mutex_lock(&set->lock);
    if (is_deleted)
        remove_entry(set, entry);
    pthread_mutex_unlock(&set->lock);
    pthread_mutex_unlock(&set->saving);
    return is_deleted;
}

/* As the API's audit has it, with the file in the client's place. */
static void audit(const char *action, const char *name)
{
    char when[32];
    time_t now = time(NULL);
    struct tm utc;
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &utc));
    log_line("audit: {\"time\":\"%s\",\"client\":\"--rules\",\"action\":\"%s\",\"rule\":\"%s\"}",
             when, action, name);
}

static bool is_listed(const struct rule_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->at[i]->name, name) == 0)
            return true;
    return false;
}

static bool put_file(struct rule_set *set, const struct rule_list *list, struct error *err)
{
    size_t others = 0;
    for (const struct entry *entry = set->entries; entry < set->entries + set->count; entry++)
        others += entry->rule->source == RULE_FROM_API && !is_listed(list, entry->rule->name);
    if (others + list->count > RULE_MAX_COUNT)
        return error_set(err, ERR_INVALID,
                         "with the %zu that came through the API, there would be more than %d "
                         "rules; delete some, and save the file again",
                         others, RULE_MAX_COUNT);
    uint64_t version = set->version;
    for (size_t i = set->count; i-- > 0;) {
        const struct rule *rule = set->entries[i].rule;
        if (rule->source == RULE_FROM_FILE && !is_listed(list, rule->name)) {
            audit("deleted", rule->name);
            remove_entry(set, &set->entries[i]);
        }
    }
    for (size_t i = 0; i < list->count; i++) {
        const struct entry *old = find(set, list->at[i]->name);
        if (!is_same(old, list->at[i]))
            audit(old ? "replaced" : "added", list->at[i]->name);
        put_entry(set, list->at[i]);
    }
    set->is_unsaved |= set->version != version;
    return true;
}

bool rule_set_put_file(struct rule_set *set, const struct rule_list *list, struct error *err)
{
    pthread_mutex_lock(&set->saving);
    pthread_mutex_lock(&set->lock);
    bool is_put = put_file(set, list, err);
    pthread_mutex_unlock(&set->lock);
    pthread_mutex_unlock(&set->saving);
    return is_put;
}

bool rule_set_has_file_rules(struct rule_set *set)
{
    pthread_mutex_lock(&set->lock);
    bool has_any = count_from(set, RULE_FROM_FILE) > 0;
    pthread_mutex_unlock(&set->lock);
    return has_any;
}

static json_t *describe(const struct entry *entry)
{
    char storage[64];
    struct writer time = writer_fixed(storage, sizeof storage);
    times_write_rfc3339(&time, entry->last_fired_ms * NS_PER_MS);
    return document_merge(json_deep_copy(entry->rule->definition),
                          json_pack("{s:s, s:I, s:s?, s:O?}", "source",
                                    rule_source_name(entry->rule->source), "fired",
                                    (json_int_t)entry->fired, "last_fired",
                                    entry->fired > 0 ? writer_as_text(&time) : NULL, "last_error",
                                    entry->last_error));
}

json_t *rule_set_describe_all(struct rule_set *set, struct error *err)
{
    json_t *rules = json_array();
    pthread_mutex_lock(&set->lock);
    for (const struct entry *entry = set->entries; entry < set->entries + set->count; entry++)
        if (entry->rule->source != RULE_BUILT_IN)
            rules = document_append(rules, describe(entry));
    pthread_mutex_unlock(&set->lock);
    return document_checked(rules, err);
}

json_t *rule_set_describe(struct rule_set *set, const char *name, struct error *err)
{
    pthread_mutex_lock(&set->lock);
    const struct entry *entry = find_for_client(set, name, err);
    json_t *rule = entry ? document_checked(describe(entry), err) : NULL;
    pthread_mutex_unlock(&set->lock);
    return rule;
}

bool rule_set_list(struct rule_set *set, struct rule_statuses *out)
{
    pthread_mutex_lock(&set->lock);
    for (const struct entry *entry = set->entries; entry < set->entries + set->count; entry++) {
        vector_add(out, (struct rule_status){entry->rule, entry->fired, entry->failures,
                                             entry->last_error != NULL});
        if (!out->failed)
            rule_hold(entry->rule);
    }
    pthread_mutex_unlock(&set->lock);
    return !out->failed;
}

void rule_statuses_free(struct rule_statuses *statuses)
{
    FOR_EACH (status, statuses)
        rule_release(status->rule);
    vector_free(statuses);
}

uint64_t rule_set_version(struct rule_set *set)
{
    return set->version;
}

/* Takes the lock. NULL if the rule is no longer in force. */
static struct entry *enter_for(struct rule_set *set, const struct rule *rule)
{
    pthread_mutex_lock(&set->lock);
    struct entry *entry = find(set, rule->name);
    return entry && entry->rule == rule ? entry : NULL;
}

void rule_set_note_seen(struct rule_set *set, const struct dotnet_process *process)
{
    pthread_mutex_lock(&set->lock);
    ledger_note_seen(set->ledger, process->id, now_ms());
    pthread_mutex_unlock(&set->lock);
}

int64_t rule_set_fired_ms(struct rule_set *set, const struct rule *rule,
                          const struct dotnet_process *process)
{
    pthread_mutex_lock(&set->lock);
    int64_t fired_ms = ledger_fired_ms(set->ledger, process->id, rule->name);
    pthread_mutex_unlock(&set->lock);
    return fired_ms;
}

void rule_set_note_firing(struct rule_set *set, const struct rule *rule,
                          const struct dotnet_process *process)
{
    struct entry *entry = enter_for(set, rule);
    if (entry) {
        entry->fired++;
        entry->last_fired_ms = now_ms();
    }
    if (entry && rule->source != RULE_BUILT_IN) {
        ledger_note_firing(set->ledger, process->id, rule->name, entry->last_fired_ms);
        set->is_unsaved = true;
    }
    pthread_mutex_unlock(&set->lock);
}

void rule_set_note_failure(struct rule_set *set, const struct rule *rule,
                           const struct dotnet_process *process, const struct error *why)
{
    if (why->kind == ERR_SHUTTING_DOWN)
        return;
    json_t *text = json_sprintf("in %s (pid %llu): %s", process->info.name,
                                (unsigned long long)process->info.pid, why->detail);
    struct entry *entry = enter_for(set, rule);
    bool is_news = entry && text && !json_equal(text, entry->last_error);
    if (entry)
        entry->failures++;
    if (is_news) {
        set_error(entry, json_incref(text), json_string(process->info.name));
        set->is_unsaved |= rule->source != RULE_BUILT_IN;
    }
    pthread_mutex_unlock(&set->lock);
    /* An error in a condition quotes the condition, and so the app's data. */
    if (is_news && why->place.field)
        log_line("rule %s failed in %s: its `%s` does not fit; `last_error` says why", rule->name,
                 process->info.name, why->place.field);
    else if (is_news)
        log_line("rule %s failed %s", rule->name, json_string_value(text));
    json_decref(text);
}

void rule_set_note_success(struct rule_set *set, const struct rule *rule,
                           const struct dotnet_process *process)
{
    struct entry *entry = enter_for(set, rule);
    if (entry && entry->last_error &&
        (!entry->failed_in ||
         strcmp(json_string_value(entry->failed_in), process->info.name) == 0)) {
        set_error(entry, NULL, NULL);
        set->is_unsaved |= rule->source != RULE_BUILT_IN;
    }
    pthread_mutex_unlock(&set->lock);
}

bool rule_set_check_recompiling(struct rule_set *set, const struct dotnet_process *process,
                                struct error *err)
{
    pthread_mutex_lock(&set->lock);
    bool is_allowed = ledger_allows_recompiling(set->ledger, process->id, now_ms());
    pthread_mutex_unlock(&set->lock);
    return is_allowed ||
           error_set(
               err, ERR_BUSY,
               "rules have used up the %d recompiled methods that a process may have in a "
               "day, each of which leaves memory in it; probe fewer methods, or fire less often",
               LEDGER_RECOMPILES_PER_DAY);
}

void rule_set_note_recompiles(struct rule_set *set, const struct dotnet_process *process,
                              uint64_t count)
{
    pthread_mutex_lock(&set->lock);
    ledger_note_recompiles(set->ledger, process->id, count, now_ms());
    set->is_unsaved = true;
    pthread_mutex_unlock(&set->lock);
}
