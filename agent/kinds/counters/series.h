/* The counters of a running capture, and what has come for each since its last event. */
#pragma once

#include "agent/recording/recording.h"
#include "agent/support/numbering.h"

/* Zeroed but for `recording`, it is empty. */
struct series {
    struct recording *recording;
    struct numbering by_key;
};

void series_free(struct series *series);

/* Counters are numbered from 0 as they are defined. NUMBERING_NONE if there is none or no room. */
uint32_t series_find(const struct series *series, const char *key);
uint32_t series_define(struct series *series, const char *key, const char *name, const char *unit);

/* False if the counter has been claimed for this round already. Rounds count from 1. */
bool series_claim(struct series *series, uint32_t number, uint32_t round);

/* These ignore NUMBERING_NONE, and a value that is not finite. An event has a level's latest value,
 * and the mean of a rate over the seconds that its values cover. */
void series_set_level(struct series *series, uint32_t number, double value);
void series_add_rate(struct series *series, uint32_t number, double value, double seconds);

/* Appends the values as an event holds them, and forgets them. */
void series_flush(struct series *series, struct writer *event);
void series_forget(struct series *series);
