/* A method's values. The shape holds what never changes; the slots hold what depends on type
 * arguments, on layouts and on the controller's redaction, and live in the catalog. */
#pragma once

#include "profiler/runtime/types/types.h"
#include "profiler/shared/base/error.h"
#include "profiler/shared/image/parameters.h"
#include "profiler/shared/image/watch.h"
#include "profiler/values/reading/layout_requests.h"
#include "profiler/values/reading/resolve.h"

struct builder;
struct draft;

struct shape {
    const struct module *module;
    uint32_t method, parameter_count;
    uint32_t type_generic_count, method_generic_count; /* both 0 if no value depends on them */
    struct reader result;                              /* its type; empty for none */
    struct reader value_task; /* the declared result, where that holds `result` in a struct */
    /* If set, its variables stand for `this` and the parameters. */
    const struct watch *watch;
    bool has_this;
    uint32_t entry_count, out_count; /* of the parameters that are shown on entry; on exit */
    uint8_t passing[];               /* enum passing */
};

struct slot_layout {
    const struct layout *type;
    uint8_t secrecy; /* enum secrecy */
    bool is_label;
    bool may_name_result; /* as in Get("password") */
    /* For a variable of a watch: its index there, and the fields that lead to it from `type`. */
    uint8_t variable, step_count;
    struct field_name *steps;
};

struct slots {
    bool has_names;                  /* some parameter may name the result */
    const struct layout *value_task; /* NULL if the shape has none */
    struct slot_layout self, result, parameters[];
};

/* Control thread. With `awaited`, the result is the T of the Task<T> or ValueTask<T> that the
 * method returns, or none. */
MUST_USE struct shape *shape_create(struct module *module, uint32_t method, bool awaited,
                                    struct error *err);

/* The watch is kept. */
MUST_USE struct shape *shape_create_for_watch(struct module *module, uint32_t method,
                                              const struct watch *watch, struct error *err);

/* Whether some value's layout depends on the generic arguments of the method or of its type. */
bool shape_needs_type_arguments(const struct shape *shape);

/* Layout thread. */
void shape_build_slots(struct builder *builder, const struct request *request);
struct type_scope shape_scope(struct draft *draft, const struct request *request);
