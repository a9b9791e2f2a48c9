#include "agent/rules/retention.h"

#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"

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

void retention_apply(struct store *store, const struct rule_statuses *rules)
{
    struct owned_captures all = {0};
    store_list_owned(store, &all);
    FOR_EACH (status, rules)
        keep_newest(store, &all, status->rule);
    int64_t now_ms = clock_wall_ns() / NS_PER_MS;
    FOR_EACH (capture, &all)
        if (capture->owner.max_age_ms > 0 && capture->ended_ms > 0 &&
            now_ms - capture->ended_ms > capture->owner.max_age_ms)
            remove_capture(store, &capture->id);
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
