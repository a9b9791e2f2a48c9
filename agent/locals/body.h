/* A method's IL beside its source: the line of each instruction, and where control goes from it. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/symbols/pdb_locals.h"
#include "profiler/shared/base/arena.h"
#include "profiler/shared/image/il.h"
#include "profiler/shared/image/state_machine.h"

struct instruction_facts {
    uint32_t document, line; /* of the last visible sequence point, as in a stack trace; or 0 */
    bool starts_point, starts_statement; /* any sequence point; a visible one */
    bool is_target;                      /* of a branch or an exception */
    uint32_t field;                      /* the Field of this module that it accesses, or 0 */
    uint32_t source_next; /* the index of its only successor in VIEW_SOURCE, plus 1; or 0 */
};

/* It lives as its module's metadata does. */
struct body {
    struct catalog *catalog;
    struct catalog_module *module;
    const struct metadata *md;
    const struct pdb *pdb;
    uint32_t method;
    struct il_body code;
    struct instruction_facts *facts;
    /* Of the source method, where this is the MoveNext of a C# state machine or runtime-async. */
    enum state_machine_kind machine;
    uint32_t state_field; /* where it is any method of such a machine */
    struct arena arena;
};

/* Without a PDB it fails with ERR_UNSUPPORTED, and says how to supply one. Free it either way. */
MUST_USE bool body_open(struct body *body, struct catalog *catalog, struct method_ref method,
                        struct error *err);
void body_free(struct body *body);

enum body_view {
    VIEW_IL,
    VIEW_SOURCE, /* a MoveNext starts at the top, and goes on after each `await` and `yield` */
};

/* Exceptions are left out. */
uint32_t body_successor_count(const struct body *body, uint32_t index, enum body_view view);
uint32_t body_successor(const struct body *body, uint32_t index, enum body_view view,
                        uint32_t which);

/* Whether the instruction pushes a 32-bit constant. */
bool body_constant_at(const struct body *body, uint32_t index, int32_t *value);
/* Whether it stores one in this Field, as a machine does with its state. */
bool body_stores_constant(const struct body *body, uint32_t index, uint32_t field, int32_t *value);
/* What it does to an argument or a local of the IL. */
struct il_variable body_variable_at(const struct body *body, uint32_t index);
/* Whether it calls the helper with which a runtime-async method awaits. */
bool body_awaits_at(const struct body *body, uint32_t index);
