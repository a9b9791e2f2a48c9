/* The map is a CrossLoaderAllocatorHash (the runtime's vm/crossloaderallocatorhash.h). */
#include "profiler/runtime/internals/inline_map.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/writer.h"

#define WORD sizeof(uintptr_t)
#define DELETED UINTPTR_MAX

enum {
    MODULE_WORDS = 256,
    MAX_ITEMS = 1 << 24,
    MAX_READINGS = 200,
    RETRY_NAP_US = 100,
};

/* An SHash of pointers. */
struct table {
    uintptr_t items;
    uint32_t size, count, occupied, limit;
};

struct map {
    uintptr_t allocator;
    struct table trackers, entries;
};

/* The inliners of one method in one loader allocator. They follow this header, up to a null. */
struct store {
    uintptr_t vtable;
    uint32_t capacity, padding;
    function_id inlinee;
};

/* What stands in for a store once a collectible method is among the inliners. */
struct split_entry {
    uintptr_t vtable, trackers, store;
};

/* Leads to the table of stores of one collectible allocator, for as long as that lives. */
struct tracker {
    uint8_t is_set;
    union {
        struct {
            uintptr_t allocator, handle;
        };
        struct table set;
    };
};

static size_t map_offset;

static bool table_is_sound(const struct table *table)
{
    if (table->items == 0)
        return (table->size | table->count | table->occupied | table->limit) == 0;
    return table->size > 0 && table->size <= MAX_ITEMS && table->count <= table->occupied &&
           table->occupied <= table->limit && table->limit == table->size * 3 / 4;
}

static size_t word_count(const struct writer *words)
{
    return words->size / WORD;
}

static uintptr_t word_in(const struct writer *words, size_t index)
{
    return index < word_count(words) ? ((const uintptr_t *)words->data)[index] : 0;
}

static bool read_words(uintptr_t address, size_t count, struct writer *words)
{
    writer_rewind(words, 0);
    uint8_t *room = count > 0 && count <= MAX_ITEMS ? writer_extend(words, count * WORD) : NULL;
    return count == 0 || (room && peek(address, room, count * WORD));
}

static bool read_table(uintptr_t address, struct writer *items)
{
    struct table before, after;
    return peek(address, &before, sizeof before) && table_is_sound(&before) &&
           read_words(before.items, before.size, items) && peek(address, &after, sizeof after) &&
           after.items == before.items && after.size == before.size;
}

/* The map starts with the module's loader allocator, which the module also points at. */
static bool is_map(const uintptr_t *module_words, size_t index)
{
    struct map map;
    if (module_words[index] % WORD != 0 || !peek(module_words[index], &map, sizeof map) ||
        !table_is_sound(&map.trackers) || !table_is_sound(&map.entries))
        return false;
    for (size_t i = 0; map.allocator && i < index; i++)
        if (module_words[i] == map.allocator)
            return true;
    return false;
}

static bool shares_allocator(runtime_module_id module, uintptr_t core_map, size_t offset)
{
    return peek_word(peek_word(module + offset)) == peek_word(core_map);
}

/* CoreLib itself if it is the only one. */
static runtime_module_id find_other_module(void)
{
    modules_lock();
    const struct module *other = modules_refresh();
    while (other && (other == modules_core() || other->collectible))
        other = other->next;
    runtime_module_id id = (other ? other : modules_core())->runtime_id;
    modules_unlock();
    return id;
}

/* Exactly one of CoreLib's fields must fit. While the map is empty, so may a word past the module's
 * end, which another module rules out. Each entry that is read later proves it further. */
static bool find_map_offset(void)
{
    uintptr_t words[MODULE_WORDS];
    runtime_module_id core = modules_core()->runtime_id, other = find_other_module();
    size_t count = 0, found = 0, fitting = 0;
    while (count < MODULE_WORDS && peek(core + count * WORD, &words[count], WORD))
        count++;
    for (size_t i = 1; i < count; i++) {
        if (is_map(words, i) && words[i] != core && peek_word(words[i]) != core &&
            shares_allocator(other, words[i], i * WORD)) {
            found = i * WORD;
            fitting++;
        }
    }
    map_offset = fitting == 1 ? found : 0;
    return map_offset != 0;
}

struct visit {
    runtime_module_id module;
    const struct inline_visitor *visitor;
    function_id inlinee;
    uint32_t method;
    struct writer inliners;
};

static bool read_store(const struct visit *visit, uintptr_t address, struct store *store)
{
    return peek(address, store, sizeof *store) &&
           object_model_module_of(store->inlinee) == visit->module;
}

/* A store is freed when it is outgrown. `place` is where the pointer to it is kept. */
static bool take_inliners(struct visit *visit, uintptr_t place, uintptr_t address,
                          const struct store *store)
{
    if (!read_words(address + sizeof *store, store->capacity, &visit->inliners) ||
        peek_word(place) != address)
        return false;
    for (size_t i = 0; word_in(&visit->inliners, i); i++)
        if (!object_model_module_of(word_in(&visit->inliners, i)))
            return false;
    for (size_t i = 0; word_in(&visit->inliners, i); i++)
        visit->visitor->take(visit->visitor->context, visit->method, word_in(&visit->inliners, i),
                             false);
    return true;
}

/* One inliner is enough to name the assembly. */
static void visit_tracker(const struct visit *visit, const struct tracker *tracker)
{
    uintptr_t holder = peek_word(tracker->handle);
    if (!holder)
        return;
    struct writer items = {0};
    function_id inliner = 0;
    bool readable = read_table(holder + WORD, &items);
    for (size_t i = 0; readable && !inliner && i < word_count(&items); i++) {
        struct store store;
        if (peek(word_in(&items, i), &store, sizeof store) && store.inlinee == visit->inlinee)
            inliner = peek_word(word_in(&items, i) + sizeof store);
    }
    writer_free(&items);
    visit->visitor->take(visit->visitor->context, visit->method, inliner, true);
}

static bool visit_trackers(const struct visit *visit, uintptr_t address)
{
    struct tracker tracker;
    if (!peek(address, &tracker, sizeof tracker) || tracker.is_set > 1)
        return address == 0;
    if (!tracker.is_set) {
        visit_tracker(visit, &tracker);
        return true;
    }
    struct writer items = {0};
    bool readable = read_table(address + offsetof(struct tracker, set), &items);
    for (size_t i = 0; readable && i < word_count(&items); i++) {
        if (word_in(&items, i) == 0 || word_in(&items, i) == DELETED)
            continue;
        readable = peek(word_in(&items, i), &tracker, sizeof tracker) && !tracker.is_set;
        if (readable)
            visit_tracker(visit, &tracker);
    }
    writer_free(&items);
    return readable;
}

static bool visit_entry(struct visit *visit, uintptr_t place, uintptr_t entry)
{
    struct store store;
    struct split_entry split = {0};
    if (!read_store(visit, entry, &store)) {
        if (!peek(entry, &split, sizeof split) || !read_store(visit, split.store, &store))
            return false;
        place = entry + offsetof(struct split_entry, store);
        entry = split.store;
    }
    class_id owner;
    runtime_module_id module;
    visit->inlinee = store.inlinee;
    /* Memory that was freed under us must not be shown to the runtime. */
    if (peek_word(place) != entry || !hr_succeeded(RUNTIME_CALL(GetFunctionInfo, store.inlinee,
                                                                &owner, &module, &visit->method)))
        return false;
    return !visit->visitor->wants(visit->visitor->context, visit->method) ||
           (take_inliners(visit, place, entry, &store) && visit_trackers(visit, split.trackers));
}

/* `done` holds the items as they were last read, with those that must be read again zeroed. */
static bool visit_changed(struct visit *visit, uintptr_t table, struct writer *done,
                          struct writer *items)
{
    uintptr_t start = peek_word(table);
    if (!read_table(table, items))
        return false;
    bool is_whole = true;
    for (size_t i = 0; i < word_count(items); i++) {
        uintptr_t entry = word_in(items, i);
        if (entry && entry != word_in(done, i) && !visit_entry(visit, start + i * WORD, entry)) {
            ((uintptr_t *)items->data)[i] = 0;
            is_whole = false;
        }
    }
    const struct writer earlier = *done;
    *done = *items;
    *items = earlier;
    return is_whole && peek_word(table) == start;
}

static bool find_map_patiently(void)
{
    /* A table that is growing is unsound for a moment. */
    for (int tries = 0; !map_offset && !find_map_offset() && tries < 3; tries++)
        clock_nap(NS_PER_MS);
    return map_offset != 0;
}

bool inline_map_visit(runtime_module_id module, const struct inline_visitor *visitor)
{
    if (!find_map_patiently() ||
        !shares_allocator(module, peek_word(modules_core()->runtime_id + map_offset), map_offset))
        return false;
    uintptr_t table = peek_word(module + map_offset) + offsetof(struct map, entries);
    struct visit visit = {.module = module, .visitor = visitor};
    struct writer done = {0}, items = {0};
    int readings = 0;
    while (readings < MAX_READINGS && !visit_changed(&visit, table, &done, &items)) {
        readings++;
        clock_nap(RETRY_NAP_US * NS_PER_US);
    }
    writer_free(&visit.inliners);
    writer_free(&done);
    writer_free(&items);
    return readings < MAX_READINGS;
}
