#include "profiler/runtime/internals/handle_tables.h"

#include "profiler/os/mappings.h"
#include "profiler/os/proc_files.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/runtime.h"

#define WORD sizeof(uintptr_t)

enum {
    SEGMENT_BYTES = 64 << 10, /* and its alignment */
    HEADER_BYTES = 4096,
    BLOCK_COUNT = 120,
    BLOCK_HANDLES = 64,
    BLOCK_TYPES_OFFSET = 1560,
    BLOCK_OTHERS_OFFSET = 1680, /* the block that has the other halves of dependent handles */
    /* The header ends with the next segment and the table, at no alignment. */
    LEAST_NEXT_OFFSET = 1920,
    MOST_NEXT_OFFSET = 2100,
    TABLE_WORDS = 16,
    TABLE_FLAGS_BYTES = 40, /* every table starts with the same flags of the handle types */
    MAX_TABLES = 1024,
    MAX_SEGMENTS = 1 << 20,
};

static size_t next_offset, first_offset;
static uintptr_t tables[MAX_TABLES];
static size_t table_count;
static class_id object_class;
static bool is_proved;

/* 0 unless the table points back at a segment that has it as its own. */
static uintptr_t table_of(uintptr_t segment, size_t next, size_t *first)
{
    uintptr_t table = 0, words[TABLE_WORDS];
    if (!peek(segment + next + WORD, &table, WORD) || table % WORD != 0 ||
        !peek(table, words, sizeof words))
        return 0;
    for (size_t i = TABLE_FLAGS_BYTES / WORD; i < TABLE_WORDS; i++) {
        uintptr_t its_table = 0;
        if (words[i] % SEGMENT_BYTES == 0 && peek(words[i] + next + WORD, &its_table, WORD) &&
            its_table == table) {
            *first = i * WORD;
            return table;
        }
    }
    return 0;
}

static bool has_type(uintptr_t handle, enum handle_type type)
{
    uintptr_t segment = handle - handle % SEGMENT_BYTES;
    uint8_t found;
    return handle - segment >= HEADER_BYTES &&
           peek(segment + BLOCK_TYPES_OFFSET +
                    (handle - segment - HEADER_BYTES) / WORD / BLOCK_HANDLES,
                &found, sizeof found) &&
           found == type;
}

/* An object outside the collected heap never moves, so a handle to it can be made at any time. */
static bool prove_segments(void)
{
    struct non_gc_range range;
    uint32_t count = 0;
    const void *const *strong = NULL, *const *pinned = NULL;
    if (!hr_succeeded(RUNTIME_CALL(GetNonGCHeapBounds, 1, &count, &range)) || count == 0 ||
        range.used_bytes == 0 ||
        !hr_succeeded(
            RUNTIME_CALL(CreateHandle, (const void *)range.start, HANDLE_STRONG, &strong)))
        return false;
    uintptr_t handle = (uintptr_t)strong;
    bool is_as_known = hr_succeeded(RUNTIME_CALL(CreateHandle, (const void *)range.start,
                                                 HANDLE_PINNED, &pinned)) &&
                       has_type(handle, HANDLE_STRONG) &&
                       has_type((uintptr_t)pinned, HANDLE_PINNED);
    for (next_offset = LEAST_NEXT_OFFSET; is_as_known && next_offset < MOST_NEXT_OFFSET;
         next_offset++)
        if ((tables[0] = table_of(handle - handle % SEGMENT_BYTES, next_offset, &first_offset)))
            break;
    RUNTIME_CALL(DestroyHandle, strong);
    if (pinned)
        RUNTIME_CALL(DestroyHandle, pinned);
    for (class_id at = peek_word(range.start); at; at = peek_word(at + METHOD_TABLE_PARENT_OFFSET))
        object_class = at;
    table_count = tables[0] != 0;
    return is_as_known && table_count > 0 && object_class;
}

static void consider_segment(uintptr_t segment)
{
    size_t first;
    uint8_t flags[2][TABLE_FLAGS_BYTES];
    uintptr_t table = table_of(segment, next_offset, &first);
    for (size_t i = 0; i < table_count; i++)
        table = tables[i] == table ? 0 : table;
    if (table && first == first_offset && table_count < MAX_TABLES &&
        peek(table, flags[0], TABLE_FLAGS_BYTES) && peek(tables[0], flags[1], TABLE_FLAGS_BYTES) &&
        memcmp(flags[0], flags[1], TABLE_FLAGS_BYTES) == 0)
        tables[table_count++] = table;
}

/* Mappings that adjoin are listed as one, so a segment may lie anywhere in one. */
static void consider_mapping(const char *line)
{
    struct mapping mapping;
    is_proved = true; /* which it is not if the file cannot be read */
    if (!mappings_parse(line, &mapping) || !mapping.is_anonymous || !mapping.is_writable)
        return;
    uintptr_t first = mapping.span.start + -mapping.span.start % SEGMENT_BYTES;
    for (uintptr_t segment = first; segment + HEADER_BYTES <= mapping.span.end;
         segment += SEGMENT_BYTES)
        consider_segment(segment);
}

bool handle_tables_prove(void)
{
    if (!is_proved && prove_segments())
        proc_files_each_line("/proc/self/maps", consider_mapping);
    return is_proved;
}

class_id handle_tables_object_class(void)
{
    return object_class;
}

static void visit_segment(const uint8_t *segment, enum handle_type type, handle_visitor *visit,
                          void *context)
{
    const volatile uintptr_t(*blocks)[BLOCK_HANDLES] = (const void *)(segment + HEADER_BYTES);
    for (size_t block = 0; block < BLOCK_COUNT; block++) {
        uint8_t others = segment[BLOCK_OTHERS_OFFSET + block];
        if (segment[BLOCK_TYPES_OFFSET + block] != type ||
            (type == HANDLE_DEPENDENT && others >= BLOCK_COUNT))
            continue;
        for (size_t i = 0; i < BLOCK_HANDLES; i++) {
            uintptr_t object = blocks[block][i];
            if (object)
                visit(context, type, object, type == HANDLE_DEPENDENT ? blocks[others][i] : 0);
        }
    }
}

/* Only a collection frees segments, so those that are listed stay. */
void handle_tables_visit(enum handle_type type, handle_visitor *visit, void *context)
{
    for (size_t i = 0; i < table_count; i++) {
        const uint8_t *segment = *(const uint8_t *const *)(tables[i] + first_offset);
        for (size_t count = 0; segment && count < MAX_SEGMENTS; count++) {
            visit_segment(segment, type, visit, context);
            memcpy(&segment, segment + next_offset, WORD);
        }
    }
}
