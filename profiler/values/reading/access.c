#include "profiler/values/reading/layout_requests.h"
#include "profiler/values/reading/method_table.h"
#include "profiler/values/reading/properties.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/reading/resolve.h"
#include "profiler/values/reading/safe_cache.h"
#include "profiler/values/reading/view.h"

struct lookup layouts_by_class;

static const struct layout not_an_object = LAYOUT_OF_PROBLEM("it does not refer to an object");

/* Only a view's wrapper has names. */
struct value value_resolve(struct reading *reading, struct value stored)
{
    struct value wrapper = {0};
    for (int i = 0; stored.layout->resolve; i++) {
        if (i == RESOLVE_MAX_WRAPPERS)
            return value_of(&layout_too_costly);
        if (!wrapper.layout && stored.layout->name_count > 0)
            wrapper = stored;
        stored = stored.layout->resolve(reading, stored);
    }
    if (wrapper.layout) {
        reading->wrapper = wrapper;
        reading->unwrapped = stored;
    }
    return stored;
}

/* The runtime must never be asked about an address that is not a type's. */
static const struct layout *find_or_ask(struct reading *reading, struct request request,
                                        bool trusted)
{
    const struct layout *layout = lookup_find(&layouts_by_class, request.key);
    if (layout)
        return layout;
    reading->failure = &not_an_object;
    if (!trusted && !method_table_is_real(reading, request.class_id))
        return reading->failure;
    return layout_requests_ask(reading, &request);
}

struct value resolve_object(struct reading *reading, uintptr_t object, bool trusted)
{
    uintptr_t class_id;
    if (object == 0)
        return value_of(&layout_null);
    if (object % OBJECT_ALIGNMENT != 0)
        return value_of(&not_an_object);
    struct value start =
        trusted ? (struct value){NULL, object, true} : value_untrusted(NULL, object);
    if (!value_read(reading, start, 0, &class_id, sizeof class_id))
        return value_of(reading->failure);
    struct request request = {.kind = REQUEST_CLASS, .key = class_id, .class_id = class_id};
    return (struct value){find_or_ask(reading, request, trusted), object + OBJECT_FIELDS_OFFSET,
                          trusted};
}

struct value resolve_type_name(struct reading *reading, uintptr_t handle, bool trusted)
{
    static const struct layout nameless = {LAYOUT_TYPE, .name = ""};
    if (reading->names_no_types)
        return value_of(&nameless);
    struct request request = {.kind = REQUEST_TYPE_NAME,
                              .key = lookup_mix(REQUEST_TYPE_NAME, handle),
                              .class_id = handle};
    return value_of(find_or_ask(reading, request, trusted));
}

/* A reference is read in one piece, since another thread may be storing it. */
struct value resolve_reference(struct reading *reading, struct value stored)
{
    uintptr_t object;
    if (stored.trusted) {
        object = *(const volatile uintptr_t *)value_memory(stored, 0);
        value_end_read();
        return resolve_object(reading, object, true);
    }
    if (!value_read_untrusted(reading, stored.address, &object, sizeof object))
        return value_of(reading->failure);
    if (object != 0)
        safe_cache_follow(reading->cache, stored.address, object);
    return resolve_object(reading, object, false);
}

/* Even safe code makes byrefs that point past the end of an array. */
struct value resolve_byref(struct reading *reading, struct value stored)
{
    uintptr_t target;
    if (!value_read(reading, stored, 0, &target, sizeof target))
        return value_of(reading->failure);
    return target ? value_untrusted(stored.layout->element, target) : value_of(&layout_null);
}

/* Members */

/* Base types come last, and the search starts there: a subclass may reuse a private name. */
NEVER_INLINE static uint32_t find_field(const struct layout *layout, struct field_name *name)
{
    uint32_t place = layout->field_count;
    while (place > 0 && strcmp(layout->fields[place - 1].field_name, name->name) != 0)
        place--;
    member_cache_put(&name->cache, layout, place);
    return place;
}

const struct member *layout_field(const struct layout *layout, struct field_name *name)
{
    uint64_t found = atomic_load_explicit(&name->cache.found, memory_order_relaxed);
    uint32_t place = found >> 32 == layout->id ? (uint32_t)found : find_field(layout, name);
    return place ? &layout->fields[place - 1] : NULL;
}

struct value value_field_object(struct reading *reading, struct value owner,
                                struct field_name *name)
{
    const struct member *field = layout_field(owner.layout, name);
    if (!field)
        return value_of(value_surprise(owner));
    struct value stored = {field->type, owner.address + field->offset, owner.trusted};
    return field->type == &layout_reference ? resolve_reference(reading, stored) : stored;
}

struct value value_field(struct reading *reading, struct value owner, struct field_name *name)
{
    const struct member *field = layout_field(owner.layout, name);
    if (!field)
        return value_of(value_surprise(owner));
    return value_at(reading, field->type, owner.address + field->offset, owner.trusted);
}

bool value_untrusted_bits(struct reading *reading, struct value value, uint64_t *out)
{
    uint8_t stored[sizeof *out] = {0};
    bool read = value_read_untrusted(reading, value.address, stored,
                                     MIN_OF(value.layout->size, sizeof stored));
    *out = value_extend_bits(value.layout, stored);
    return read;
}

bool value_integer(struct reading *reading, struct value value, int64_t *out)
{
    enum layout_kind kind = value.layout->kind;
    if (kind != LAYOUT_INTEGER && kind != LAYOUT_ENUM && kind != LAYOUT_BOOL)
        return reading_fail(reading, value_surprise(value));
    return value_bits(reading, value, (uint64_t *)out);
}

struct value value_of_bool(bool truth)
{
    static const uint8_t stored[] = {false, true};
    return (struct value){&layout_bool, (uintptr_t)&stored[truth], true};
}

static struct value unguarded(struct reading *reading, struct value owner,
                              const struct member *member)
{
    if (member->getter)
        return getter_follow(reading, owner, member->getter);
    if (member->compute)
        return value_resolve(reading, member->compute(reading, owner));
    return value_at(reading, member->type, owner.address + member->offset, owner.trusted);
}

/* A summary's labels are among its members, and any other's among the fields. */
static const struct layout *bar_by_labels(struct reading *reading, struct value owner,
                                          const struct member *labelled)
{
    const struct layout *layout = owner.layout, *bar = NULL;
    const struct member *all = labelled->path ? layout->members : layout->fields;
    uint32_t count = labelled->path ? layout->member_count : layout->field_count;
    for (uint32_t i = 0; i < count && !bar; i++)
        if (all[i].is_label)
            bar = redaction_by_label(reading, unguarded(reading, owner, &all[i]));
    return bar;
}

struct value value_guarded_member(struct reading *reading, struct value owner,
                                  const struct member *member)
{
    int64_t bits;
    if (member->guard && !value_integer(reading, unguarded(reading, owner, member->guard), &bits))
        return value_of(reading->failure);
    if (member->guard && (uint64_t)bits != member->guard_bits)
        return value_of(&layout_omitted);
    if (member->secrecy == SECRET_ALWAYS && reading->fingerprints)
        hidden_values_note(reading, unguarded(reading, owner, member));
    if (member->secrecy == SECRET_ALWAYS)
        return value_of(&layout_redacted);
    const struct layout *bar =
        member->secrecy == SECRET_BY_LABEL ? bar_by_labels(reading, owner, member) : NULL;
    return redaction_apply_to_part(reading, bar, unguarded(reading, owner, member));
}

struct value view_first_part(struct reading *reading, struct value value)
{
    (void)reading;
    return view_stored(value, 0);
}
