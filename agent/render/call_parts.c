#include "agent/render/call_parts.h"

#include "agent/render/value.h"

#include <stdio.h>

bool call_parts_next(struct reader *parts, enum part_role role, struct part *part)
{
    while (part_next(parts, part))
        if (part->role == role)
            return true;
    return false;
}

bool call_parts_find(struct reader parts, enum part_role role, struct part *part)
{
    return call_parts_next(&parts, role, part);
}

static bool holds_name(const struct part *part)
{
    return part->role == PART_STORED_ARGUMENT || part->role == PART_STORED_LOCAL;
}

bool call_parts_place(struct reader parts, struct source_place *out)
{
    struct part part;
    if (!call_parts_find(parts, PART_STORED_PLACE, &part))
        return false;
    out->file = reader_string(&part.value);
    out->line = reader_u32(&part.value);
    return true;
}

const char *call_parts_name(const struct call *call, struct part *part, struct part_name *made)
{
    if (holds_name(part))
        return reader_string(&part->value);
    bool selected = part->role == PART_SELECTED;
    const char *const *names = selected ? call->select_paths : call->method->parameters;
    size_t count = selected ? call->select_path_count : call->method->parameter_count;
    if (part->index < count && names[part->index] && names[part->index][0] != '\0')
        return names[part->index];
    snprintf(made->storage, sizeof made->storage, "arg%u", part->index);
    return made->storage;
}

bool call_check_parts(struct reader parts, const struct type_table *types, struct writer *type_ids)
{
    struct part part;
    while (part_next(&parts, &part)) {
        if (holds_name(&part))
            reader_string(&part.value);
        else if (part.role < PART_THREAD_NAME || part.role > PART_EXCEPTION)
            continue;
        if (!value_skip(&part.value, types, type_ids) || part.value.left > 0)
            return false;
    }
    return !parts.failed;
}

struct call_timing call_parts_timing(const struct call *call)
{
    struct part part;
    if (!call_parts_find(call->parts, PART_TIMING, &part))
        return (struct call_timing){0};
    uint8_t flags = reader_u8(&part.value);
    int64_t least_ns = (int64_t)reader_u64(&part.value);
    int64_t most_ns = (int64_t)reader_u64(&part.value);
    bool has_doubt = call->duration_ns >= 0 && least_ns > 0 && least_ns < most_ns;
    return (struct call_timing){flags & TIMING_UNTIL_AWAITED, flags & TIMING_END_UNSEEN,
                                has_doubt ? least_ns : 0, has_doubt ? most_ns : 0};
}
