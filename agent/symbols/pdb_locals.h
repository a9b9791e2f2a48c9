/* What a Portable PDB says of a method's locals. The rules of pdb.h hold. */
#pragma once

#include "agent/symbols/pdb.h"

/* IL offsets. It is empty where nothing is known. */
struct il_scope {
    uint32_t start, end;
};

struct pdb_local {
    uint32_t token; /* a LocalVariable or a LocalConstant */
    const char *name;
    struct il_scope scope;
    uint16_t slot;
    bool is_hidden;         /* the compiler's own */
    struct reader constant; /* a "LocalConstantSig Blob"; empty for a variable */
};

/* Private, but for `local`. */
struct pdb_locals {
    struct pdb_local local;
    const struct metadata *md;
    struct token_range scopes, variables, constants;
};

/* By the start of their scopes, outer ones first:
 *     for (struct pdb_locals all = pdb_locals(pdb, method); pdb_next_local(&all);) */
struct pdb_locals pdb_locals(const struct pdb *pdb, uint32_t method);
bool pdb_next_local(struct pdb_locals *locals);

/* Of a local that a MoveNext keeps in a field. The field's name ends with `number`, from 1. */
struct il_scope pdb_hoisted_scope(const struct pdb *pdb, uint32_t move_next, uint32_t number);

/* The names of the elements of the tuples in a local's type, as zero-ended strings. */
struct reader pdb_tuple_names(const struct pdb *pdb, uint32_t local);
