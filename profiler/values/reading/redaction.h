/* Decides by name which values never leave the app. */
#pragma once

#include "profiler/values/reading/hidden_values.h"

struct metadata;
struct secret_names;

/* Control thread, while no probe is armed. False when out of memory. */
MUST_USE bool redaction_start(const struct redaction_words *words);
void redaction_stop(void);

/* Layout thread. */

/* Whether a value of this name and declared type is a secret. */
bool redaction_covers(const char *name, const char *type_name);
/* Whether a Param or Field holds a tuple with an element that has a secret's name. */
bool redaction_covers_tuple(const struct metadata *md, uint32_t token, const char *type_name);
/* Whether --unredact names this member of a TypeDef. */
bool redaction_exempts(const struct metadata *md, uint32_t type, const char *member);
/* Whether it is a Key, Name or ParameterName; and whether it is the Value beside one. */
bool redaction_is_label(const char *name);
bool redaction_is_labelled(const char *name);

/* Any thread, in a probe too. */

bool redaction_is_secret(const uint16_t *name, uint32_t length);
/* NULL if what stands under this key or label may be read, and otherwise what takes its place. */
const struct layout *redaction_by_label(struct reading *reading, struct value label);

/* Whether what is stored as this kind could be a secret's name, as no number can. */
static inline bool redaction_may_be_label(enum layout_kind kind)
{
    return kind < LAYOUT_BOOL || kind == LAYOUT_ENUM || kind >= LAYOUT_TEXT;
}

/* A bool or an enum is never a secret. This is about a field's or a parameter's type. */
bool redaction_spares(const struct layout *storage);

/* `bar` in place of the value, unless it is NULL or the value is a bool or an enum. */
static inline struct value redaction_apply(const struct layout *bar, struct value value)
{
    bool is_spared = value.layout->kind == LAYOUT_BOOL || value.layout->kind == LAYOUT_ENUM;
    return bar && !is_spared ? (struct value){.layout = bar} : value;
}

/* The same for a member or an item, whose fingerprints may be wanted. */
static inline struct value redaction_apply_to_part(struct reading *reading,
                                                   const struct layout *bar, struct value value)
{
    if (bar == &layout_redacted && reading->fingerprints)
        hidden_values_note(reading, value);
    return redaction_apply(bar, value);
}

/* Whether an argument is nothing but a secret's name, as in Setting("Db:Password"). */
bool redaction_is_bare_name(struct reading *reading, struct value argument);

/* Whether a parameter's name was trimmed or obfuscated away, so that it could have been a secret's.
 * --unredact can say that none is. */
bool redaction_lacks_name(const char *name);

const struct secret_names *redaction_rules(void);
