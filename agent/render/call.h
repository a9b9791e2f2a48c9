/* Renders one call of an `arguments` capture, as JSON or for a terminal. Nothing here keeps state,
 * and no byte of a call is trusted: a value that cannot be decoded is shown as unreadable.
 * Running out of memory fails `out`. */
#pragma once

#include "agent/render/type_table.h"
#include "profiler/shared/base/writer.h"

struct call_method {
    const char *name, *signature;
    const char *const *parameters; /* the declared ones, in order */
    size_t parameter_count;
};

enum call_ending {
    CALL_UNTIMED,    /* only its entry was probed */
    CALL_FINISHED,   /* duration_ns is how long it took */
    CALL_UNFINISHED, /* duration_ns is how long it had been running, or negative if unknown */
};

struct call {
    uint64_t seq;
    int64_t wall_ns; /* when it began, since 1970 */
    uint32_t thread_id;
    const struct call_method *method;
    const char *const *select_paths; /* the request's; with any, `selected` replaces `arguments` */
    size_t select_path_count;
    struct reader parts; /* of its entry and then its exit, as in profiler/shared/wire/records.h */
    enum call_ending ending;
    int64_t duration_ns;
    struct reader stack, tree; /* rendered already, in the same format; empty for none */
    bool with_types;           /* JSON also lists the types that it would hide */
};

/* False if the parts are malformed or use a type that the table lacks. Otherwise `type_ids`, unless
 * NULL, has gained a u32 for each use of a type. Parts of an unknown role are skipped. */
MUST_USE bool call_check_parts(struct reader parts, const struct type_table *types,
                               struct writer *type_ids);

/* Appends one JSON object, with no newline in or after it. */
void call_write_json(struct writer *out, const struct call *call, const struct type_table *types);

struct json_path;
struct value_json;
/* These write only `this`, the arguments and the locals that a watch has read: as further members
 * of an object, or each on a new line. */
void call_write_variables_json(struct value_json *json, struct reader parts,
                               const struct json_path *parent);
void call_write_variables_text(struct writer *out, struct reader parts,
                               const struct type_table *types);

/* Appends whole lines, the last of them blank. */
void call_write_text(struct writer *out, const struct call *call, const struct type_table *types);
