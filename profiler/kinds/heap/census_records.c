#include "profiler/kinds/heap/census_records.h"

#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/names.h"

#include <stdlib.h>

enum {
    RECORD_BYTES = 32 << 10,
    MAX_PATHS = 100000, /* which the agent can hold */
    MAX_FIELDS = 1024,
    MAX_ANCESTORS = 64,
};

/* For each node. */
struct sums {
    uint64_t count, bytes; /* of it and all below it */
    uint32_t number;       /* of its path or, for a link, of its name */
};

struct sending {
    struct heap_job *job;
    const struct census *census;
    struct writer *items;
    size_t record; /* where the one that is open began */
    struct sums *sums;
    struct lookup names; /* by type and offset, to the number plus 1 */
    uint32_t name_count, path_count;
};

static void make_room(struct sending *s)
{
    if (s->items->size - s->record < RECORD_BYTES)
        return;
    writer_block_end(s->items, s->record);
    s->record = heap_job_begin_record(s->job, RECORD_HEAP_ITEMS);
}

static void write_type(struct writer *out, struct class_names *names,
                       const struct census_type *type)
{
    writer_u8(out, HEAP_TYPE);
    writer_u64(out, type->count);
    writer_u64(out, type->bytes);
    writer_string(out, type->count > 0 ? class_names_find(names, type->id)->name : "");
}

static void write_path(struct writer *out, struct heap_path path)
{
    writer_u8(out, HEAP_PATH);
    writer_bytes(out, &path, sizeof path);
}

/* The field that starts nearest before the offset, which for a struct is the one that holds it. */
static void write_field(struct writer *out, class_id id, uint32_t offset)
{
    static struct field_offset fields[MAX_FIELDS];
    struct field_offset best = {0};
    runtime_module_id module, best_module = 0;
    uint32_t count, size, token, box_offset = 0;
    if (hr_succeeded(RUNTIME_CALL(GetBoxClassLayout, id, &box_offset)))
        offset -= box_offset;
    for (int i = 0; id && i < MAX_ANCESTORS; i++) {
        bool has_fields =
            hr_succeeded(RUNTIME_CALL(GetClassLayout, id, fields, MAX_FIELDS, &count, &size));
        count = has_fields ? MIN_OF(count, MAX_FIELDS) : 0;
        if (!hr_succeeded(RUNTIME_CALL(GetClassIDInfo2, id, &module, &token, &id, 0, &size, NULL)))
            break;
        for (uint32_t f = 0; f < count; f++) {
            if (fields[f].offset <= offset && (!best_module || fields[f].offset > best.offset)) {
                best = fields[f];
                best_module = module;
            }
        }
    }
    modules_lock();
    const struct module *owner = best_module ? modules_from_runtime_id(best_module) : NULL;
    const char *name = owner ? metadata_name(owner->metadata, best.field_token) : "";
    names_text(out, *name ? name : "?", *name ? strlen(name) : 1);
    modules_unlock();
}

/* NULL for a root. */
static const struct census_type *holder_of(const struct census *census, uint32_t link)
{
    uint32_t parent = census->nodes[link].parent;
    return parent == CENSUS_NONE ? NULL : &census->types[census->nodes[parent].label];
}

/* Outside an array, a link with no offset is that from a plug-in's object to the plug-in. */
static void write_name(struct writer *out, const struct heap_snapshot *snapshot, uint32_t link)
{
    const struct census_type *holder = holder_of(snapshot->census, link);
    uint32_t label = snapshot->census->nodes[link].label;
    writer_u8(out, HEAP_NAME);
    if (!holder)
        roots_write_label(out, &snapshot->roots, label);
    else if (label == CENSUS_ATTACHED)
        writer_text(out, "[attached by a ConditionalWeakTable]");
    else if (label != 0)
        write_field(out, holder->id, label);
    else if (!(holder->flags & METHOD_TABLE_HAS_COMPONENTS))
        writer_text(out, "[its assembly]");
    writer_u8(out, 0);
}

void census_records_write_path(struct heap_job *job, struct class_names *names, uint32_t node)
{
    const struct census *census = job->snapshot.census;
    uint32_t link = census->nodes[node].parent, number = census->nodes[node].depth / 2;
    if (number > 0)
        census_records_write_path(job, names, census->nodes[link].parent);
    write_type(&job->records, names, &census->types[census->nodes[node].label]);
    write_name(&job->records, &job->snapshot, link);
    write_path(&job->records,
               (struct heap_path){number > 0 ? number - 1 : HEAP_NONE, number, .type = number});
}

static uint32_t name_of(struct sending *s, uint32_t link)
{
    const struct census_type *holder = holder_of(s->census, link);
    bool is_array = holder && holder->flags & METHOD_TABLE_HAS_COMPONENTS;
    uint64_t key = lookup_mix(lookup_mix(1, is_array ? 1
                                            : holder ? holder->id
                                                     : 0),
                              s->census->nodes[link].label);
    uintptr_t known = (uintptr_t)lookup_find(&s->names, key);
    if (known)
        return (uint32_t)known - 1;
    write_name(s->items, &s->job->snapshot, link);
    s->items->failed |=
        !lookup_add(&s->names, key, (const void *)(uintptr_t)++s->name_count, false);
    return s->name_count - 1;
}

static void send_path(struct sending *s, struct heap_path path)
{
    write_path(s->items, path);
    make_room(s);
    s->path_count++;
}

/* The least weight for which there are not too many paths. */
static uint64_t weigh(struct sending *s)
{
    const struct census *census = s->census;
    for (uint32_t i = census->node_count; i-- > 0;) {
        s->sums[i].count += census->nodes[i].count;
        s->sums[i].bytes += census->nodes[i].bytes;
        if (census->nodes[i].parent != CENSUS_NONE) {
            s->sums[census->nodes[i].parent].count += s->sums[i].count;
            s->sums[census->nodes[i].parent].bytes += s->sums[i].bytes;
        }
    }
    for (uint64_t least = 1;; least *= 2) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < census->node_count; i++)
            count += census->nodes[i].depth % 2 && s->sums[i].bytes >= least;
        if (count <= MAX_PATHS)
            return least;
    }
}

/* What is sent is taken out of its holder's sums, so that those end as the rest. */
static void send_paths(struct sending *s)
{
    const struct census_node *nodes = s->census->nodes;
    uint64_t least = weigh(s);
    struct sums rest = {0};
    for (uint32_t i = 0; i < s->census->node_count; i++) {
        struct sums *own = &s->sums[i];
        own->number = HEAP_NONE;
        if (nodes[i].depth % 2 == 0)
            continue;
        uint32_t holder = nodes[nodes[i].parent].parent;
        struct sums *holders = holder == CENSUS_NONE ? &rest : &s->sums[holder];
        int sign = holder == CENSUS_NONE ? own->bytes < least : -(own->bytes >= least);
        holders->count += (uint64_t)sign * own->count;
        holders->bytes += (uint64_t)sign * own->bytes;
        if (own->bytes < least)
            continue;
        uint32_t name = name_of(s, nodes[i].parent);
        own->number = s->path_count;
        own->count -= nodes[i].count;
        own->bytes -= nodes[i].bytes;
        send_path(s, (struct heap_path){holder == CENSUS_NONE ? HEAP_NONE : holders->number, name,
                                        nodes[i].label, .count = nodes[i].count,
                                        .bytes = nodes[i].bytes});
    }
    rest.number = HEAP_NONE;
    for (uint32_t i = 0; i <= s->census->node_count; i++) {
        const struct sums *left = i < s->census->node_count ? &s->sums[i] : &rest;
        if (left->bytes > 0 && (left == &rest || left->number != HEAP_NONE))
            send_path(s, (struct heap_path){left->number, HEAP_NONE, HEAP_NONE,
                                            .count = left->count, .bytes = left->bytes});
    }
}

void census_records_add_all(struct heap_job *job)
{
    const struct census *census = job->snapshot.census;
    struct sending s = {job, census, &job->records, heap_job_begin_record(job, RECORD_HEAP_ITEMS),
                        .sums = calloc(census->node_count, sizeof *s.sums)};
    struct class_names names = {0};
    for (uint32_t i = 0; i < census->type_count; i++) {
        write_type(s.items, &names, &census->types[i]);
        make_room(&s);
    }
    class_names_free(&names);
    if (s.sums)
        send_paths(&s);
    writer_block_end(s.items, s.record);
    s.items->failed |= !s.sums;
    free(s.sums);
    lookup_clear(&s.names);
}
