#include "agent/locals/null_cause.h"

#include "agent/render/value.h"
#include "profiler/shared/wire/records.h"

struct recorded {
    const struct watch *watch;
    struct reader parts;
    const struct type_table *types;
};

/* Each of these gives the bytes from a value on, or a failed reader if that was not recorded. */

static struct reader of_variable(const struct recorded *recorded, uint32_t variable)
{
    bool has_this = watch_has_this(recorded->watch);
    struct part part;
    for (struct reader parts = recorded->parts; part_next(&parts, &part);)
        if (has_this && variable == 0
                ? part.role == PART_THIS
                : part.role == PART_ARGUMENT && part.index + (uint32_t)has_this == variable)
            return part.value;
    return (struct reader){.failed = true};
}

static struct reader after_values(const struct recorded *recorded, struct reader in, uint64_t count)
{
    for (; count > 0 && !in.failed; count--)
        in.failed |= value_read_end(&in) || !value_skip(&in, recorded->types, NULL);
    in.failed |= in.left == 0 || *in.next == VALUE_END;
    return in;
}

static struct reader take_step(const struct recorded *recorded, struct reader in,
                               struct reader *path)
{
    struct value owner, index = {.tag = VALUE_SIGNED};
    enum path_step step = reader_u8(path);
    if (!value_read(&in, recorded->types, &owner))
        return in;
    if (step == PATH_MEMBER) {
        const char *name = reader_string(path);
        for (uint32_t i = 0; owner.tag == VALUE_OBJECT && i < owner.length; i++)
            if (strcmp(owner.type->members[i].name, name) == 0)
                return after_values(recorded, in, i);
        return (struct reader){.failed = true};
    }
    if (step == PATH_INDEX) {
        index.bits = reader_u32(path);
    } else {
        struct reader variable = of_variable(recorded, reader_u8(path));
        in.failed |= !value_read(&variable, recorded->types, &index);
    }
    in.failed |= owner.tag != VALUE_LIST || index.tag != VALUE_SIGNED;
    return after_values(recorded, in, index.bits);
}

enum nullness {
    IS_UNKNOWN,
    IS_NULL,
    IS_OBJECT,
};

static enum nullness judge(const struct recorded *recorded, struct reader path)
{
    if (path.left == 0)
        return IS_UNKNOWN;
    struct reader in = of_variable(recorded, reader_u8(&path));
    while (path.left > 0 && !in.failed)
        in = take_step(recorded, in, &path);
    struct value value;
    if (in.failed || !value_read(&in, recorded->types, &value) || value.tag == VALUE_OMITTED)
        return IS_UNKNOWN;
    if (value.tag == VALUE_CUT)
        return value.bits == CUT_DEPTH || value.bits == CUT_CYCLE ? IS_OBJECT : IS_UNKNOWN;
    return value.tag == VALUE_NULL ? IS_NULL : IS_OBJECT;
}

/* The first null is the one, unless something before it may have been null too. With no null in
 * sight, so is the only one that may have been, if nothing else can have thrown. */
const char *null_cause_of(struct reader dereferences, const struct watch *watch,
                          struct reader parts, const struct type_table *types)
{
    const struct recorded recorded = {watch, parts, types};
    const char *suspect = NULL;
    bool is_open = reader_u8(&dereferences);
    while (dereferences.left > 0 && !dereferences.failed) {
        const char *text = reader_string(&dereferences);
        enum nullness nullness = judge(&recorded, reader_block(&dereferences));
        if (nullness == IS_OBJECT)
            continue;
        if (suspect)
            return "";
        if (nullness == IS_NULL)
            return text;
        suspect = text;
    }
    return suspect && !is_open ? suspect : "";
}
