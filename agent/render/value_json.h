/* Writes captured values as JSON, and lists those that were shortened. */
#pragma once

#include "agent/render/key_set.h"
#include "agent/render/value.h"

/* Serves one event, which begins at `start` in `out`. End with value_json_finish. */
struct value_json {
    struct writer *out;
    size_t start;
    const struct type_table *types;
    bool with_types;
    struct writer cuts, texts, type_notes;
};

/* A step of the way from the event to a value: a key that lies in `out`, or else an index. */
struct json_path {
    const struct json_path *parent;
    bool is_index;
    size_t key_start, key_size, index;
};

enum json_key_origin {
    JSON_KEY_OURS,
    JSON_KEY_APP, /* a leading `$` is doubled */
};

/* Appends `"NAME":`, after a comma unless it is the object's first, and returns the value's path.
 * A name that `seen` already has becomes "$N:NAME" in the object's Nth key. `seen` may be NULL. */
struct json_path value_json_key(struct value_json *json, const struct json_path *parent,
                                const char *name, enum json_key_origin origin,
                                struct key_set *seen);

/* `bytes` hold one value, and are not trusted. */
void value_json_write(struct value_json *json, struct reader bytes, const struct json_path *path);

/* Appends the event's `cut` member, if anything was shortened, `utf8`, if any bytes are text, and
 * `types`, if that was asked for. */
void value_json_finish(struct value_json *json);
