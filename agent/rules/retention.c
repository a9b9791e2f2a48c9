#include "agent/rules/retention.h"

#include "agent/support/log.h"
#include "agent/support/numbering.h"
#include "profiler/shared/base/clock.h"

enum {
    SPARED_PROCESSES = 10,
    SPARED_MS = 24 * 3600 * 1000,
};

static void remove_capture(struct store *store, const struct capture_id *id)
{
    struct error err;
    if (!store_remove(store, id, &err) && err.kind != ERR_NOT_FOUND)
        log_line("%s", err.detail);
}

/* A firing has one capture for each of the rule's requests, so each request is counted apart. */
static void keep_newest(struct store *store, const struct owned_captures *all,
                        const struct rule *rule)
{
    uint32_t newer[RULE_MAX_CAPTURES + 1] = {0}; /* the last is for triggers that were kept */
    for (size_t i = all->count; i-- > 0;) {
        const struct owned_capture *capture = &all->at[i];
        if (capture->owner.role == ROLE_FIRING && strcmp(capture->owner.rule, rule->name) == 0 &&
            newer[capture->owner.request % COUNT_OF(newer)]++ >= rule->keep &&
            capture->ended_ms > 0)
            remove_capture(store, &capture->id);
    }
}

/* For the processes that ended last, age counts up to their end, for a day. What led to a crash at
 * night is then still there in the morning. */
static void remove_aged(struct store *store, const struct owned_captures *all)
{
    struct numbering ends = {.value_bytes = sizeof(int64_t)}; /* by process, newest first */
    int64_t now_ms = clock_wall_ns() / NS_PER_MS;
    size_t ended_count = 0;
    for (size_t i = all->count; i-- > 0 && !ends.failed;) {
        const struct owned_capture *capture = &all->at[i];
        if (capture->owner.max_age_ms == 0)
            continue;
        uint32_t count = ends.count;
        uint32_t number =
            numbering_add(&ends, reader_of(capture->owner.process, strlen(capture->owner.process)));
        if (number == NUMBERING_NONE)
            break;
        int64_t *end_ms = numbering_value(&ends, number);
        if (number == count) {
            bool is_spared =
                capture->ended_ms > now_ms - SPARED_MS && ended_count++ < SPARED_PROCESSES;
            *end_ms = is_spared ? capture->ended_ms : now_ms;
        }
        if (capture->ended_ms > 0 && *end_ms - capture->ended_ms > capture->owner.max_age_ms)
            remove_capture(store, &capture->id);
    }
    numbering_free(&ends);
}

void retention_apply(struct store *store, const struct rule_statuses *rules)
{
    struct owned_captures all = {0};
    store_list_owned(store, &all);
    FOR_EACH (status, rules)
        keep_newest(store, &all, status->rule);
    remove_aged(store, &all);
    vector_free(&all);
}

void retention_remove_old_triggers(struct store *store)
{
    struct owned_captures all = {0};
    store_list_owned(store, &all);
    FOR_EACH (capture, &all)
        if (capture->owner.role == ROLE_TRIGGER)
            remove_capture(store, &capture->id);
    vector_free(&all);
}
