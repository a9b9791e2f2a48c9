/* The type definitions that a capture's values refer to, by id (see profiler/shared/wire/values.h).
 * One thread at a time may add to a table; while none does, any number may read it. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"
#include "profiler/shared/wire/values.h"

struct type_table;

struct type_member {
    const char *name;
    uint64_t value; /* in an enum */
};

/* Lives as long as its table. Names are as the profiler sent them, and may not be valid UTF-8. */
struct type_definition {
    uint32_t id;
    enum type_form form;
    const char *name;
    uint32_t member_count;
    const struct type_member *members; /* an enum's are sorted by value, as unsigned */
    struct reader payload;             /* the bytes that were added, for storing */
};

/* NULL when out of memory. */
MUST_USE struct type_table *type_table_create(void);
void type_table_destroy(struct type_table *table); /* accepts NULL */

/* Copies a RECORD_TYPE payload. The first definition of an id stands: a second is ignored. */
MUST_USE bool type_table_add(struct type_table *table, struct reader payload, struct error *err);

/* NULL if the id has no definition. */
const struct type_definition *type_table_find(const struct type_table *table, uint32_t id);
