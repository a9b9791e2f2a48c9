/* What rules have done to each process, which a restarted agent must know: when each rule last
 * fired there, and how many methods they have had recompiled. It is kept in the form in which it is
 * saved, {ID: {"seen_ms", "fired_ms": {RULE: ms}, "repaid_ms"}}, with times since 1970.
 * The caller locks. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    /* Each leaves some kB in the app. A process may have a day's worth at once. */
    LEDGER_RECOMPILES_PER_DAY = 5000
};

/* When there are too many processes, the one that was seen longest ago is forgotten. */
void ledger_note_seen(json_t *ledger, const char *process, int64_t now_ms);

/* 0 for never. */
int64_t ledger_fired_ms(const json_t *ledger, const char *process, const char *rule);
void ledger_note_firing(json_t *ledger, const char *process, const char *rule, int64_t now_ms);
void ledger_forget_rule(json_t *ledger, const char *rule);

bool ledger_allows_recompiling(const json_t *ledger, const char *process, int64_t now_ms);
void ledger_note_recompiles(json_t *ledger, const char *process, uint64_t count, int64_t now_ms);
