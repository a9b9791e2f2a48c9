#include "profiler/heap/marker.h"

#include "profiler/heap/address_space.h"
#include "profiler/heap/dependents.h"
#include "profiler/heap/path_tree.h"
#include "profiler/heap/references.h"
#include "profiler/os/pages.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/handle_tables.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"

#define WORD sizeof(uintptr_t)

enum {
    /* Each part of the heap gets its mark bits, one for each word, as its first object is met. */
    PART_BYTES = 1 << 20,
    PART_BITS_WORDS = PART_BYTES / WORD / 64,
    /* A queued object is its distance from the heap's start in words, and below that its link. */
    LINK_BITS = 21,
    BLOCK_ENTRIES = (64 << 10) / sizeof(uint64_t) - 1,
    READ_AHEAD = 12,
    TYPE_CELLS = 2 * CENSUS_MAX_TYPES,
    STEPS_PER_LOOK = 1 << 13,
    STEPS_PER_VISITORS_PASS = STEPS_PER_LOOK / 16,
    MAX_ANCESTORS = 64,
    MAX_STACK_BYTES = 16 << 20,
    /* How far before a word that points into an object its start is looked for. Only near the word
     * is a type accepted that no sure reference has led to. */
    MAX_INTERIOR_BYTES = 1 << 20,
    NEAR_BYTES = 512,
};
_Static_assert(CENSUS_MAX_NODES <= 1 << LINK_BITS, "a link fits");

struct block {
    struct block *next;
    uint64_t entries[BLOCK_ENTRIES];
};

struct marker {
    const struct marking *job;
    struct census *census;
    struct address_space *space;
    struct path_tree tree;
    struct dependents dependents;
    uintptr_t heap_start, heap_bytes;
    uint64_t **marked, **hidden; /* the bits of each part */
    struct block *head, *tail, *spare;
    size_t head_at, tail_at;
    uint32_t *type_cells; /* an index plus 1 */
    uint64_t own_bytes;
    uint32_t steps_left;
    enum census_end end;
    /* A word on a stack may be stale, so nothing that is reached from one is trusted. */
    bool is_guessing;
    struct {
        uint32_t objects, label, link;
    } last_link;
};

static void *allocate(struct marker *m, size_t size)
{
    void *pages = pages_map(size);
    m->own_bytes += size;
    m->end = pages ? m->end : CENSUS_OUT_OF_ROOM;
    return pages;
}

NEVER_INLINE static void look_at_limits(struct marker *m)
{
    uint64_t other_bytes = m->tree.capacity * sizeof *m->tree.cells +
                           m->census->node_count * sizeof *m->census->nodes +
                           m->census->fold_count * sizeof *m->census->folds +
                           m->dependents.capacity * sizeof *m->dependents.cells +
                           m->census->findings.size +
                           (m->job->visitor ? m->job->visitor->own_bytes : 0);
    m->steps_left = STEPS_PER_LOOK;
    if (*m->job->is_cancelled || clock_monotonic_ns() > m->job->deadline_ns)
        m->end = CENSUS_OUT_OF_TIME;
    if (m->own_bytes + other_bytes > m->job->max_bytes)
        m->end = CENSUS_OUT_OF_ROOM;
}

static inline bool goes_on(struct marker *m)
{
    if (--m->steps_left == 0)
        look_at_limits(m);
    return m->end == CENSUS_UNFINISHED;
}

static inline uintptr_t word_at(struct marker *m, uintptr_t address)
{
    return m->is_guessing ? address_space_word(m->space, address) : *(const uintptr_t *)address;
}

/* The queue */

static inline bool is_in_heap(const struct marker *m, uintptr_t address)
{
    return address - m->heap_start < m->heap_bytes;
}

static bool has_bit(const struct marker *m, uint64_t *const *parts, uintptr_t object)
{
    size_t place = object - m->heap_start, word = place % PART_BYTES / WORD;
    const uint64_t *bits = parts[place / PART_BYTES];
    return bits && bits[word / 64] >> word % 64 & 1;
}

/* False if it was set already, or the object lies where no collection looks. */
static inline bool set_bit(struct marker *m, uint64_t **parts, uintptr_t object)
{
    if (!is_in_heap(m, object) || object % WORD != 0 || has_bit(m, parts, object))
        return false;
    size_t place = object - m->heap_start, word = place % PART_BYTES / WORD;
    uint64_t **bits = &parts[place / PART_BYTES];
    if (!*bits && !(*bits = allocate(m, PART_BITS_WORDS * sizeof **bits)))
        return false;
    (*bits)[word / 64] |= UINT64_C(1) << word % 64;
    return true;
}

NEVER_INLINE static bool add_block(struct marker *m)
{
    struct block *block = m->spare ? m->spare : allocate(m, sizeof *block);
    if (!block)
        return false;
    m->spare = block->next;
    block->next = NULL;
    *(m->tail ? &m->tail->next : &m->head) = block;
    m->tail = block;
    m->tail_at = 0;
    return true;
}

/* `objects` is CENSUS_NONE for a root. */
static inline void reach(struct marker *m, uintptr_t object, uint32_t objects, uint32_t label)
{
    if (!set_bit(m, m->marked, object) ||
        ((!m->tail || m->tail_at == BLOCK_ENTRIES) && !add_block(m)))
        return;
    if (objects != m->last_link.objects || label != m->last_link.label) {
        m->last_link.objects = objects;
        m->last_link.label = label;
        m->last_link.link = path_tree_link(&m->tree, objects, label);
    }
    m->tail->entries[m->tail_at++] =
        (object - m->heap_start) / WORD << LINK_BITS | m->last_link.link;
}

static inline uintptr_t object_of(const struct marker *m, uint64_t entry)
{
    return m->heap_start + (entry >> LINK_BITS) * WORD;
}

static inline bool take(struct marker *m, uint64_t *entry)
{
    if (m->head_at == BLOCK_ENTRIES && m->head->next) {
        struct block *used = m->head;
        m->head = used->next;
        m->head_at = 0;
        used->next = m->spare;
        m->spare = used;
    }
    size_t end = m->head == m->tail ? m->tail_at : BLOCK_ENTRIES;
    if (m->head_at == end)
        return false;
    if (m->head_at + READ_AHEAD < end)
        __builtin_prefetch((const void *)object_of(m, m->head->entries[m->head_at + READ_AHEAD]));
    *entry = m->head->entries[m->head_at++];
    return true;
}

/* Types */

/* The classes that .NET 11 makes for the continuations of runtime-async calls share one EEClass. */
static bool are_siblings(struct marker *m, class_id a, class_id b)
{
    return address_space_word(m->space, a + METHOD_TABLE_CLASS_OFFSET) ==
               address_space_word(m->space, b + METHOD_TABLE_CLASS_OFFSET) &&
           address_space_word(m->space, a + METHOD_TABLE_PARENT_OFFSET) ==
               address_space_word(m->space, b + METHOD_TABLE_PARENT_OFFSET);
}

static bool is_real_class(struct marker *m, class_id id)
{
    for (int i = 0; id != 0 && i < MAX_ANCESTORS; i++) {
        class_id canonical = id;
        uintptr_t link = address_space_word(m->space, id + METHOD_TABLE_CLASS_OFFSET);
        if (link & METHOD_TABLE_CLASS_TAG_MASK) {
            canonical = link & ~(uintptr_t)METHOD_TABLE_CLASS_TAG_MASK;
            link = address_space_word(m->space, canonical + METHOD_TABLE_CLASS_OFFSET);
        }
        class_id owner = address_space_word(m->space, link + EE_CLASS_METHOD_TABLE_OFFSET);
        if (!link || !owner || (owner != canonical && !are_siblings(m, owner, canonical)))
            return false;
        if (id == handle_tables_object_class())
            return true;
        id = address_space_word(m->space, id + METHOD_TABLE_PARENT_OFFSET);
    }
    return false;
}

static inline uint32_t *type_cell(const struct marker *m, class_id id)
{
    for (size_t at = id * UINT64_C(0x9e3779b97f4a7c15) >> 40;; at++) {
        uint32_t *cell = &m->type_cells[at % TYPE_CELLS];
        if (*cell == 0 || m->census->types[*cell - 1].id == id)
            return cell;
    }
}

/* A plug-in's type that only a stale word leads to may be freed at any moment. */
NEVER_INLINE static struct census_type *add_type(struct marker *m, class_id id)
{
    if (!is_real_class(m, id))
        return NULL;
    uint64_t sizes = address_space_word(m->space, id);
    const struct census_type type = {id, (uint32_t)sizes, .base_bytes = (uint32_t)(sizes >> 32)};
    if (type.base_bytes < OBJECT_OVERHEAD_BYTES)
        return NULL;
    if (m->is_guessing && type.flags & m->job->collectible_flag) {
        m->census->has_left_out = true;
        return NULL;
    }
    if (m->census->type_count == CENSUS_MAX_TYPES) {
        m->end = CENSUS_OUT_OF_ROOM;
        return NULL;
    }
    *type_cell(m, id) = ++m->census->type_count;
    m->census->types[m->census->type_count - 1] = type;
    return &m->census->types[m->census->type_count - 1];
}

static inline struct census_type *known_type(const struct marker *m, class_id id)
{
    uint32_t cell = *type_cell(m, id);
    return cell ? &m->census->types[cell - 1] : NULL;
}

static inline size_t size_of(struct marker *m, const struct census_type *type, uintptr_t object)
{
    bool has_length = type->flags & METHOD_TABLE_HAS_COMPONENTS;
    return references_size_of(type->flags, type->base_bytes,
                              has_length ? (uint32_t)word_at(m, object + OBJECT_FIELDS_OFFSET) : 0);
}

/* Objects */

struct holder {
    struct marker *marker;
    uint32_t objects;
    uintptr_t object; /* 0 for an array, whose elements are all one link */
};

static inline bool reach_run(void *context, uintptr_t start, uintptr_t end)
{
    const struct holder *holder = context;
    struct marker *m = holder->marker;
    for (uintptr_t at = start; at < end && goes_on(m); at += WORD) {
        uintptr_t held = word_at(m, at);
        if (held)
            reach(m, held, holder->objects, holder->object ? (uint32_t)(at - holder->object) : 0);
    }
    return m->end == CENSUS_UNFINISHED;
}

static int32_t reach_listed(uintptr_t owner, const uintptr_t *reference, void *data)
{
    (void)owner;
    const struct holder *holder = data;
    reach(holder->marker, *reference, holder->objects, 0);
    return true;
}

/* An object of a plug-in's type keeps that plug-in's statics alive, which no field shows.
 * Returns its bytes. */
static size_t count(struct marker *m, uintptr_t object, uint32_t link)
{
    class_id id = word_at(m, object) & ~(class_id)(WORD - 1);
    struct census_type *type = known_type(m, id);
    if (!type && !(type = add_type(m, id))) {
        m->end = m->is_guessing || m->end ? m->end : CENSUS_UNFAMILIAR;
        return 0;
    }
    size_t size = size_of(m, type, object);
    if (m->is_guessing && !address_space_has(m->space, object, size - WORD))
        return 0;
    const struct census_visitor *visitor = m->job->visitor;
    uint32_t objects =
        path_tree_objects(&m->tree, link, (uint32_t)(type - m->census->types),
                          visitor && is_in_heap(m, object) && has_bit(m, m->hidden, object));
    if (objects == CENSUS_NONE) {
        m->end = CENSUS_OUT_OF_ROOM;
        return 0;
    }
    size_t bytes = size + -size % OBJECT_ALIGNMENT;
    m->census->nodes[objects].count++;
    m->census->nodes[objects].bytes += bytes;
    m->census->bytes += bytes;
    type->bytes += bytes;
    struct holder holder = {m, objects, type->flags & METHOD_TABLE_HAS_COMPONENTS ? 0 : object};
    references_visit(id, object, size, reach_run, &holder);
    size_t at = dependents_hash(object);
    for (uintptr_t value; dependents_may_have(&m->dependents, id) &&
                          (value = dependents_next(&m->dependents, object, &at));)
        reach(m, value, objects, CENSUS_ATTACHED);
    if (type->count++ == 0 && type->flags & m->job->collectible_flag)
        RUNTIME_CALL(EnumerateObjectReferences, object, reach_listed, &holder);
    if (visitor && (!type->is_ignored || type->is_searched)) {
        visitor->visit(visitor->context,
                       &(struct live_object){object, size, type, objects, !m->is_guessing, m});
        look_at_limits(m);
    }
    return bytes;
}

bool marker_goes_on(struct marker *marker)
{
    marker->steps_left -= MIN_OF(marker->steps_left - 1, STEPS_PER_VISITORS_PASS);
    return goes_on(marker);
}

void marker_hide(struct marker *marker, uintptr_t object)
{
    set_bit(marker, marker->hidden, object);
}

void marker_hide_within(struct marker *marker, uintptr_t start, size_t size)
{
    for (uintptr_t at = start + -start % WORD; at + WORD <= start + size && goes_on(marker);
         at += WORD)
        marker_hide(marker, word_at(marker, at));
}

/* Roots */

static void reach_handle(void *context, enum handle_type type, uintptr_t object, uintptr_t other)
{
    (void)other;
    reach(context, object, CENSUS_NONE,
          type == HANDLE_PINNED || type == HANDLE_ASYNC_PINNED ? ROOT_PINNED_HANDLE
                                                               : ROOT_STRONG_HANDLE);
}

/* They lie one after the other outside the heap, and are all alive. */
static void count_frozen(struct marker *m, const struct non_gc_range *range)
{
    uint32_t link = path_tree_link(&m->tree, CENSUS_NONE, ROOT_FROZEN);
    for (uintptr_t object = range->start;
         object < range->start + range->used_bytes && goes_on(m);) {
        set_bit(m, m->marked, object); /* in case their mapping adjoins the heap's */
        object += count(m, object, link);
    }
}

static void drain(struct marker *m)
{
    for (uint64_t entry; m->head && goes_on(m) && take(m, &entry);)
        count(m, object_of(m, entry), (uint32_t)entry & ((1U << LINK_BITS) - 1));
}

static bool is_on_stack(struct marker *m, uintptr_t address)
{
    struct span mapping = address_space_mapping(m->space, address);
    for (size_t i = 0; i < m->job->roots->threads.count; i++)
        if (m->job->roots->threads.at[i].at[ARCH_STACK_REGISTER] - mapping.start <
            mapping.end - mapping.start)
            return true;
    return false;
}

/* The word may point into an object, as a span or a `ref` does. */
static void guess(struct marker *m, uintptr_t word)
{
    uintptr_t object = word - word % WORD;
    if (!is_in_heap(m, word) || has_bit(m, m->marked, object))
        return;
    struct span mapping = address_space_mapping(m->space, word);
    if (!mapping.end || is_on_stack(m, word))
        return;
    for (; object > mapping.start && word - object < MAX_INTERIOR_BYTES && goes_on(m);
         object -= WORD) {
        class_id id = word_at(m, object);
        struct census_type *type = id && !is_in_heap(m, id) ? known_type(m, id) : NULL;
        if (!type && word - object < NEAR_BYTES && id % WORD == 0)
            type = add_type(m, id);
        if (!type && !has_bit(m, m->marked, object))
            continue;
        if (type && word < object + size_of(m, type, object) - WORD)
            reach(m, object, CENSUS_NONE, ROOT_STACK);
        return;
    }
}

static void guess_from_stacks(struct marker *m)
{
    m->is_guessing = true;
    for (size_t i = 0; i < m->job->roots->threads.count; i++) {
        const uintptr_t *registers = m->job->roots->threads.at[i].at;
        uintptr_t top = registers[ARCH_STACK_REGISTER];
        uintptr_t end = MIN_OF(address_space_mapping(m->space, top).end, top + MAX_STACK_BYTES);
        for (size_t r = 0; r < ARCH_REGISTER_COUNT; r++)
            guess(m, registers[r]);
        for (uintptr_t at = top; at < end && goes_on(m); at += WORD)
            guess(m, word_at(m, at));
    }
}

static void mark_all(struct marker *m)
{
    static const enum handle_type strong[] = {HANDLE_STRONG, HANDLE_PINNED, HANDLE_ASYNC_PINNED,
                                              HANDLE_SIZED};
    const struct roots *roots = m->job->roots;
    for (size_t i = 0; i < roots->frozen_count; i++)
        count_frozen(m, &roots->frozen[i]);
    FOR_EACH (root, &roots->objects) {
        reach(m, root->object, CENSUS_NONE, root->label);
        if (roots_is_secret(roots, root->label))
            marker_hide(m, root->object);
    }
    for (size_t i = 0; i < COUNT_OF(strong); i++)
        handle_tables_visit(strong[i], reach_handle, m);
    drain(m);
    uint64_t sure_bytes = m->census->bytes;
    guess_from_stacks(m);
    drain(m);
    m->census->stack_bytes = m->census->bytes - sure_bytes;
    const struct census_visitor *visitor = m->job->visitor;
    while (visitor && visitor->conclude && m->end == CENSUS_UNFINISHED &&
           visitor->conclude(visitor->context))
        look_at_limits(m);
    if (visitor && m->job->is_in_copy)
        findings_take_requests(&m->census->findings);
}

static void free_blocks(struct block *block)
{
    for (struct block *next; block; block = next) {
        next = block->next;
        pages_unmap(block, sizeof *block);
    }
}

void marker_run(const struct marking *marking)
{
    struct marker m = {marking, marking->census, address_space_open(marking->is_in_copy),
                       .steps_left = STEPS_PER_LOOK, .last_link.label = UINT32_MAX};
    struct span heap =
        m.space ? address_space_heap(m.space, marking->roots->heap_address) : (struct span){0};
    size_t part_count = (heap.end - heap.start) / PART_BYTES + 1;
    m.heap_start = heap.start;
    m.heap_bytes = heap.end - heap.start;
    m.marked = pages_map(2 * part_count * sizeof *m.marked);
    m.hidden = m.marked ? m.marked + part_count : NULL;
    m.type_cells = allocate(&m, TYPE_CELLS * sizeof *m.type_cells);
    if (!m.space || !m.marked || !m.type_cells || !path_tree_open(&m.tree, m.census) ||
        !dependents_open(&m.dependents, marking->max_bytes, marking->deadline_ns))
        m.end =
            clock_monotonic_ns() > marking->deadline_ns ? CENSUS_OUT_OF_TIME : CENSUS_OUT_OF_ROOM;
    else if (!address_space_mapping(m.space, marking->roots->heap_address).end)
        m.end = CENSUS_HAS_NO_MAPS;
    else if (m.heap_bytes == 0 || m.heap_bytes / WORD >> (64 - LINK_BITS) != 0)
        m.end = CENSUS_HAS_SEGMENTS;
    else
        mark_all(&m);
    m.census->end = m.end == CENSUS_UNFINISHED ? CENSUS_DONE : m.end;
    if (marking->is_in_copy)
        return; /* whose end frees all at once */
    for (size_t i = 0; m.marked && i < 2 * part_count; i++)
        pages_unmap(m.marked[i], PART_BITS_WORDS * sizeof **m.marked);
    pages_unmap(m.marked, 2 * part_count * sizeof *m.marked);
    pages_unmap(m.type_cells, TYPE_CELLS * sizeof *m.type_cells);
    free_blocks(m.head);
    free_blocks(m.spare);
    path_tree_close(&m.tree);
    dependents_close(&m.dependents);
    address_space_close(m.space);
}
