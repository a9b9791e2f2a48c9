/* The commands that print a table: `ps`, `methods` and `captures`. */
#pragma once

#include "agent/cli/invocation.h"

extern const struct field listings_format_fields[], listings_method_fields[],
    listings_capture_fields[];

MUST_USE bool listings_print_processes(const struct invocation *invocation, struct error *err);
MUST_USE bool listings_print_methods(const struct invocation *invocation, struct error *err);
MUST_USE bool listings_print_captures(const struct invocation *invocation, struct error *err);
