/* The commands that print a table: `ps`, `methods` and `captures`. */
#pragma once

#include "agent/cli/agents.h"
#include "agent/render/text_table.h"

struct listing {
    const char *member; /* the reply's list */
    const char *headings[8];
    void (*add_cells)(struct text_table *table, const json_t *item);
    const char *if_empty;
    struct writer path;

    /* Optional. */
    const char *remarks[2]; /* members of the reply that go to standard error */
    /* Runs first, for each agent. The question's context is the listing. */
    bool (*change)(const struct question *question, struct endpoint *endpoint, struct error *err);
    const void *context;
};

PRINTF_LIKE(2, 3) void listings_add_cell(struct text_table *table, const char *format, ...);

/* Frees the path. */
MUST_USE bool listings_print(const struct invocation *invocation, struct listing *listing,
                             struct error *err);

extern const struct field listings_format_fields[], listings_method_fields[],
    listings_capture_fields[];

MUST_USE bool listings_print_processes(const struct invocation *invocation, struct error *err);
MUST_USE bool listings_print_methods(const struct invocation *invocation, struct error *err);
MUST_USE bool listings_print_captures(const struct invocation *invocation, struct error *err);
