#include "profiler/shared/image/type_index.h"

#include "profiler/shared/base/hash.h"
#include "profiler/shared/image/rows.h"

#include <stdatomic.h>
#include <stdlib.h>

/* `tokens` has the first type of each bucket, and then for each row the next in its bucket. */
struct type_chains {
    uint32_t bucket_count;
    uint32_t tokens[];
};

void type_index_free(struct type_index *index)
{
    free(atomic_exchange(&index->defined, NULL));
    free(atomic_exchange(&index->exported, NULL));
    free(atomic_exchange(&index->makers, NULL));
}

uint32_t type_index_hash(const char *namespace_name, const char *name)
{
    uint32_t hash = hash_text(HASH_START, namespace_name);
    return hash_text(*namespace_name ? hash_byte(hash, '.') : hash, name);
}

/* Compilers give the same names, such as "<>c", to types nested in many others. */
static size_t bucket_of(const struct type_chains *chains, uint32_t enclosing, uint32_t hash)
{
    return hash_bytes(hash, reader_of(&enclosing, sizeof enclosing)) % chains->bucket_count;
}

static size_t link_of(const struct type_chains *chains, uint32_t token)
{
    return (size_t)chains->bucket_count + token_row(token) - 1;
}

static struct type_chains *build(const struct metadata *md, enum table table)
{
    struct token_range all = metadata_all(md, table);
    uint32_t count = all.end - all.first;
    struct type_chains *chains = calloc(1, sizeof *chains + (2 * count + 1) * sizeof(uint32_t));
    if (!chains)
        return NULL;
    chains->bucket_count = count + 1;
    for (uint32_t token = all.end; token-- > all.first;) {
        struct type_row row;
        metadata_type(md, token, &row);
        uint32_t hash = type_index_hash(row.namespace_name, row.name);
        uint32_t *first = &chains->tokens[bucket_of(chains, row.enclosing, hash)];
        chains->tokens[link_of(chains, token)] = *first;
        *first = token;
    }
    return chains;
}

static const struct type_chains *chains_of(const struct metadata *md, enum table table)
{
    struct type_index *index = md->type_index;
    if (!index || (table != TABLE_TYPE_DEF && table != TABLE_EXPORTED_TYPE))
        return NULL;
    struct type_chains *_Atomic *place =
        table == TABLE_TYPE_DEF ? &index->defined : &index->exported;
    struct type_chains *chains = *place;
    if (chains)
        return chains;
    struct type_chains *built = build(md, table);
    if (atomic_compare_exchange_strong(place, &chains, built))
        return built;
    free(built);
    return chains;
}

struct type_candidates type_candidates_all(const struct metadata *md, enum table table)
{
    struct token_range all = metadata_all(md, table);
    return (struct type_candidates){NULL, all.first, all.end};
}

struct type_candidates type_index_find(const struct metadata *md, enum table table,
                                       uint32_t enclosing, uint32_t hash)
{
    struct type_candidates found = type_candidates_all(md, table);
    found.chains = chains_of(md, table);
    if (found.chains)
        found.next = found.chains->tokens[bucket_of(found.chains, enclosing, hash)];
    return found;
}

uint32_t type_candidates_next(struct type_candidates *candidates)
{
    const struct type_chains *chains = candidates->chains;
    uint32_t token = candidates->next;
    if (token == 0 || token >= candidates->end)
        return 0;
    candidates->next = chains ? chains->tokens[link_of(chains, token)] : token + 1;
    return token;
}
