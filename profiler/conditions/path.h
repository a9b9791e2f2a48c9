/* Follows a path to its value, in a probe. */
#pragma once

#include "profiler/conditions/program.h"
#include "profiler/values/frame_values.h"
#include "profiler/values/reading/properties.h"

/* One call, as a path sees it. */
struct scope {
    struct reading reading;
    const struct frame *frame;  /* NULL for a call that has not ended */
    const uint16_t *parameters; /* by variable */
    int64_t duration_ns;
    /* Holds what a path ends in when that is not in the app, until the next path is followed. */
    union {
        uint64_t bits;
        const struct layout *type;
    } made;
};

/* The layout of a path's end when that is a type, which is then in scope->made. */
extern const struct layout path_layout_type;

static inline struct value path_start(struct scope *scope, const struct path *path)
{
    if (path->root == ROOT_PARAMETER) {
        uint16_t index = scope->parameters[path->variable];
        return index == BYTECODE_NO_PARAMETER
                   ? value_of(&layout_null)
                   : value_of_parameter(&scope->reading, scope->frame, index);
    }
    if (path->root == ROOT_DURATION)
        return (struct value){&layout_long, (uintptr_t)&scope->duration_ns, true};
    if (!scope->frame)
        return value_of(&layout_null);
    if (path->root == ROOT_THIS)
        return value_of_this(&scope->reading, scope->frame);
    return path->root == ROOT_RETURN ? value_of_result(&scope->reading, scope->frame)
                                     : value_of_exception(&scope->reading, scope->frame);
}

/* Any step but one to a member of an owner that came out of no wrapper. */
struct value path_other_step(struct scope *scope, struct value owner, struct step *step);

static inline struct value path_follow(struct scope *scope, const struct path *path)
{
    properties_begin_path(&scope->reading);
    struct value value = path_start(scope, path);
    for (struct step *step = path->steps, *end = step + path->step_count; step < end; step++) {
        const struct member *member = step->kind == STEP_MEMBER && !scope->reading.wrapper.layout
                                          ? layout_member(value.layout, &step->member)
                                          : NULL;
        value = member ? value_member(&scope->reading, value, member)
                       : path_other_step(scope, value, step);
    }
    return value;
}
