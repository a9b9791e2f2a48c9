#include "agent/rules/ledger.h"

#include "agent/render/members.h"
#include "profiler/shared/base/macros.h"

#include <string.h>

enum {
    MAX_PROCESSES = 256,
    DAY_MS = 24 * 3600 * 1000,
    MS_PER_RECOMPILE = DAY_MS / LEDGER_RECOMPILES_PER_DAY,
};

/* Small enough to add to, whatever the file held. */
static int64_t time_of(const json_t *object, const char *name)
{
    return (int64_t)MIN_OF(member_count(object, name), (uint64_t)INT64_MAX / 2);
}

static void forget_oldest(json_t *ledger)
{
    const char *id, *oldest = NULL;
    const json_t *record;
    int64_t oldest_ms = INT64_MAX;
    json_object_foreach (ledger, id, record) {
        if (time_of(record, "seen_ms") < oldest_ms) {
            oldest_ms = time_of(record, "seen_ms");
            oldest = id;
        }
    }
    json_object_del(ledger, oldest);
}

void ledger_note_seen(json_t *ledger, const char *process, int64_t now_ms)
{
    json_object_set_new(json_object_get(ledger, process), "seen_ms", json_integer(now_ms));
}

static json_t *record_of(json_t *ledger, const char *process, int64_t now_ms)
{
    if (!json_object_get(ledger, process)) {
        if (json_object_size(ledger) >= MAX_PROCESSES)
            forget_oldest(ledger);
        json_object_set_new(ledger, process,
                            json_pack("{s:I, s:{}}", "seen_ms", (json_int_t)now_ms, "fired_ms"));
    }
    return json_object_get(ledger, process);
}

int64_t ledger_fired_ms(const json_t *ledger, const char *process, const char *rule)
{
    return time_of(json_object_get(json_object_get(ledger, process), "fired_ms"), rule);
}

void ledger_note_firing(json_t *ledger, const char *process, const char *rule, int64_t now_ms)
{
    json_object_set_new(json_object_get(record_of(ledger, process, now_ms), "fired_ms"), rule,
                        json_integer(now_ms));
}

void ledger_forget_rule(json_t *ledger, const char *rule)
{
    const char *id;
    const json_t *record;
    json_object_foreach (ledger, id, record)
        json_object_del(json_object_get(record, "fired_ms"), rule);
}

/* `repaid_ms` is when the whole allowance will be back. */
bool ledger_allows_recompiling(const json_t *ledger, const char *process, int64_t now_ms)
{
    return time_of(json_object_get(ledger, process), "repaid_ms") < now_ms + DAY_MS;
}

void ledger_note_recompiles(json_t *ledger, const char *process, uint64_t count, int64_t now_ms)
{
    json_t *record = record_of(ledger, process, now_ms);
    int64_t from_ms = MAX_OF(time_of(record, "repaid_ms"), now_ms);
    json_object_set_new(record, "repaid_ms",
                        json_integer(from_ms + (int64_t)count * MS_PER_RECOMPILE));
}
