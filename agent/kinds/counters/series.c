#include "agent/kinds/counters/series.h"

#include "agent/kinds/counters/counter_event.h"

#include <math.h>

enum {
    MAX_COUNTERS = 2000
};

struct gathered {
    double sum, weight;
    uint32_t claimed_round;
};

void series_free(struct series *series)
{
    numbering_free(&series->by_key);
}

uint32_t series_find(const struct series *series, const char *key)
{
    return numbering_find(&series->by_key, reader_of(key, strlen(key)));
}

uint32_t series_define(struct series *series, const char *key, const char *name, const char *unit)
{
    series->by_key.value_bytes = sizeof(struct gathered);
    uint32_t number =
        numbering_add_within(&series->by_key, reader_of(key, strlen(key)), MAX_COUNTERS);
    if (number == NUMBERING_NONE) {
        recording_warn(series->recording,
                       "Counters beyond the first %d are left out. Name fewer `meters`.",
                       MAX_COUNTERS);
        return number;
    }
    struct writer definition = {0};
    writer_string(&definition, name);
    writer_string(&definition, unit);
    recording_define(series->recording, DEFINITION_COUNTER, number, writer_contents(&definition));
    writer_free(&definition);
    return number;
}

static struct gathered *gathered_at(const struct series *series, uint32_t number)
{
    return numbering_value(&series->by_key, number);
}

bool series_claim(struct series *series, uint32_t number, uint32_t round)
{
    if (number >= series->by_key.count || round == 0)
        return true;
    bool is_free = gathered_at(series, number)->claimed_round != round;
    gathered_at(series, number)->claimed_round = round;
    return is_free;
}

void series_set_level(struct series *series, uint32_t number, double value)
{
    if (number >= series->by_key.count || !isfinite(value))
        return;
    gathered_at(series, number)->sum = value;
    gathered_at(series, number)->weight = 1;
}

void series_add_rate(struct series *series, uint32_t number, double value, double seconds)
{
    if (number >= series->by_key.count || !isfinite(value) || !(seconds > 0))
        return;
    gathered_at(series, number)->sum += value * seconds;
    gathered_at(series, number)->weight += seconds;
}

void series_flush(struct series *series, struct writer *event)
{
    for (uint32_t number = 0; number < series->by_key.count; number++) {
        struct gathered *gathered = gathered_at(series, number);
        double value = gathered->weight > 0 ? gathered->sum / gathered->weight : NAN;
        if (fabs(value) < COUNTER_LIMIT) {
            writer_u32(event, number);
            writer_bytes(event, &value, sizeof value);
        }
    }
    series_forget(series);
}

void series_forget(struct series *series)
{
    for (uint32_t number = 0; number < series->by_key.count; number++)
        gathered_at(series, number)->sum = gathered_at(series, number)->weight = 0;
}
