/* Which names are those of secrets. The profiler redacts by these rules, and the agent refuses a
 * condition by them. Once loaded they never change, so threads may share them. */
#pragma once

#include "profiler/shared/image/metadata.h"

enum {
    SECRET_NAME_MAX_UNITS = 512, /* a longer name is judged by its start */
    SECRET_NAME_BUCKETS = 64,
    SECRET_NAME_FILTER_BITS = 16,
};

/* Private. Phrases are filed under their first letter. */
struct secret_names {
    struct phrase *secret[SECRET_NAME_BUCKETS], *allowed[SECRET_NAME_BUCKETS];
    struct exemption *exemptions;
    uint64_t filter[(1 << SECRET_NAME_FILTER_BITS) / 64]; /* by the hash of a phrase's gram */
    bool has_non_ascii;                                   /* which the filter leaves out */
};

/* Each reader holds the operator's words, as zero-ended strings. False when out of memory. */
MUST_USE bool secret_names_load(struct secret_names *rules, struct reader redact,
                                struct reader unredact);
void secret_names_free(struct secret_names *rules);

/* These allocate nothing, so a probe may call them. */

/* Where the last secret word in the name ends, or 0 if it has none. */
uint32_t secret_names_find(const struct secret_names *rules, const uint16_t *name, uint32_t length);
bool secret_names_match(const struct secret_names *rules, const uint16_t *name, uint32_t length);
bool secret_names_match_text(const struct secret_names *rules, const char *name);
/* Whether --unredact gives these very words, in any spelling. They are ASCII. */
bool secret_names_allow(const struct secret_names *rules, const char *words);

/* A gram is four ASCII letters or digits in a row, five bits of each. Walking backwards over a
 * name, start with 0 and add each of them. */
static inline uint32_t secret_names_gram(uint32_t following, uint16_t unit)
{
    return following >> 5 | (unit & 31U) << 15;
}

static inline uint32_t secret_names_gram_hash(uint32_t gram)
{
    return gram * 2654435761U >> (32 - SECRET_NAME_FILTER_BITS);
}

/* False means that no secret word starts with this gram. Most names are ruled out this way. */
static inline bool secret_names_may_start(const struct secret_names *rules, uint32_t gram)
{
    uint32_t bit = secret_names_gram_hash(gram);
    return rules->filter[bit / 64] >> bit % 64 & 1;
}

/* These may allocate. */

/* Whether a value of this name and declared type is a secret. */
bool secret_names_cover(const struct secret_names *rules, const char *name, const char *type_name);
/* Whether --unredact names this member of a TypeDef. */
bool secret_names_exempt(const struct secret_names *rules, const struct metadata *md, uint32_t type,
                         const char *member);
