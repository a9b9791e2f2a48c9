#include "agent/render/type_table.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* One allocation: this, the members, then the payload that the names point into. */
struct entry {
    struct type_definition definition;
    UT_hash_handle hh;
    struct type_member members[];
};

struct type_table {
    struct entry *entries;
};

struct type_table *type_table_create(void)
{
    return calloc(1, sizeof(struct type_table));
}

void type_table_destroy(struct type_table *table)
{
    if (!table)
        return;
    struct entry *entry = table->entries;
    HASH_CLEAR(hh, table->entries);
    while (entry) {
        struct entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    free(table);
}

static bool read_head(struct reader *in, struct type_definition *definition)
{
    definition->payload = *in;
    definition->id = reader_u32(in);
    definition->form = reader_u8(in);
    definition->name = reader_string(in);
    definition->member_count = reader_u32(in);
    return !in->failed && definition->id != 0 && definition->form <= TYPE_UNSIGNED_FLAGS &&
           definition->member_count <= in->left;
}

/* Names lie in the order of their declaration, which settles ties. */
static int compare_values(const void *left, const void *right)
{
    const struct type_member *a = left, *b = right;
    if (a->value != b->value)
        return a->value < b->value ? -1 : 1;
    return COMPARE(a->name, b->name);
}

static bool read_entry(struct reader in, struct entry *entry)
{
    struct type_definition *definition = &entry->definition;
    if (!read_head(&in, definition))
        return false;
    bool is_enum = definition->form != TYPE_OBJECT;
    for (uint32_t i = 0; i < definition->member_count && !in.failed; i++) {
        entry->members[i].name = reader_string(&in);
        entry->members[i].value = is_enum ? reader_u64(&in) : 0;
    }
    if (in.failed)
        return false;
    if (is_enum)
        qsort(entry->members, definition->member_count, sizeof *entry->members, compare_values);
    definition->members = entry->members;
    return true;
}

bool type_table_add(struct type_table *table, struct reader payload, struct error *err)
{
    struct type_definition head;
    struct reader in = payload;
    if (!read_head(&in, &head))
        return error_set(err, ERR_INVALID, "a type definition is malformed");
    if (type_table_find(table, head.id))
        return true;

    size_t members_bytes = head.member_count * sizeof(struct type_member);
    struct entry *entry = calloc(1, sizeof *entry + members_bytes + payload.left);
    if (!entry)
        return error_out_of_memory(err);
    void *copy = memcpy(entry->members + head.member_count, payload.next, payload.left);
    if (!read_entry(reader_of(copy, payload.left), entry)) {
        free(entry);
        return error_set(err, ERR_INVALID, "the definition of type %u is cut short", head.id);
    }
    HASH_ADD(hh, table->entries, definition.id, sizeof head.id, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return error_out_of_memory(err);
    }
    return true;
}

const struct type_definition *type_table_find(const struct type_table *table, uint32_t id)
{
    struct entry *entry;
    HASH_FIND(hh, table->entries, &id, sizeof id, entry);
    return entry ? &entry->definition : NULL;
}
