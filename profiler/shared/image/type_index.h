/* Spares rows.c a scan of all types for each one that it finds by name. It is optional: the owner
 * of a metadata points `type_index` at a zeroed one, which is filled by the first search, on any
 * thread. It takes 8 bytes a type. */
#pragma once

#include "profiler/shared/image/metadata.h"

struct type_index {
    struct type_chains *_Atomic defined, *_Atomic exported;
    uint32_t *_Atomic makers; /* see makers.h */
};

void type_index_free(struct type_index *index);

/* The types that may have a key, in the order of their rows. Without an index, that is all. */
struct type_candidates {
    const struct type_chains *chains;
    uint32_t next, end;
};

/* `hash` is that of "Namespace.Name", or of "Name" where there is no namespace. */
struct type_candidates type_index_find(const struct metadata *md, enum table table,
                                       uint32_t enclosing, uint32_t hash);
uint32_t type_index_hash(const char *namespace_name, const char *name);
/* Every row of the table. */
struct type_candidates type_candidates_all(const struct metadata *md, enum table table);
/* 0 after the last. */
uint32_t type_candidates_next(struct type_candidates *candidates);
