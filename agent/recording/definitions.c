#include "agent/recording/definitions.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct definition {
    uint64_t key;
    UT_hash_handle hh;
    size_t size;
    uint8_t body[];
};

void definitions_free(struct definitions *definitions)
{
    struct definition *definition = definitions->others;
    HASH_CLEAR(hh, definitions->others);
    while (definition) {
        struct definition *next = definition->hh.next;
        free(definition);
        definition = next;
    }
    type_table_destroy(definitions->types);
    *definitions = (struct definitions){0};
}

void definition_write(struct writer *out, enum definition_type type, uint32_t id,
                      struct reader body)
{
    writer_u8(out, (uint8_t)type);
    writer_u32(out, id);
    writer_bytes(out, body.next, body.left);
}

static uint64_t key_of(uint8_t type, uint32_t id)
{
    return (uint64_t)type << 32 | id;
}

static const struct definition *find(const struct definitions *definitions, uint64_t key)
{
    const struct definition *found;
    HASH_FIND(hh, definitions->others, &key, sizeof key, found);
    return found;
}

static bool add_other(struct definitions *definitions, uint64_t key, struct reader body,
                      struct error *err)
{
    if (find(definitions, key))
        return true;
    struct definition *definition = malloc(sizeof *definition + body.left);
    if (!definition)
        return error_out_of_memory(err);
    definition->key = key;
    definition->size = body.left;
    reader_copy(&body, definition->body, definition->size);
    HASH_ADD(hh, definitions->others, key, sizeof key, definition);
    if (definition->hh.tbl)
        return true;
    free(definition);
    return error_out_of_memory(err);
}

bool definitions_add(struct definitions *definitions, struct reader stored, struct error *err)
{
    uint8_t type = reader_u8(&stored);
    uint32_t id = reader_u32(&stored);
    if (stored.failed)
        return error_set(err, ERR_DAMAGED, "a stored definition is damaged");
    if (!definitions->types)
        definitions->types = type_table_create();
    if (!definitions->types)
        return error_out_of_memory(err);
    if (type == DEFINITION_TYPE)
        return type_table_add(definitions->types, stored, err);
    if (type != DEFINITION_CLOCK)
        return add_other(definitions, key_of(type, id), stored, err);
    definitions->wall_offset_ns = (int64_t)reader_u64(&stored);
    return true;
}

bool definitions_has(const struct definitions *definitions, enum definition_type type, uint32_t id)
{
    if (type == DEFINITION_TYPE)
        return definitions->types && type_table_find(definitions->types, id);
    return find(definitions, key_of(type, id)) != NULL;
}

struct reader definitions_find(const struct definitions *definitions, enum definition_type type,
                               uint32_t id)
{
    const struct definition *found = find(definitions, key_of(type, id));
    return found ? reader_of(found->body, found->size) : (struct reader){.failed = true};
}

int64_t definitions_wall_ns(const struct definitions *definitions, int64_t app_ns)
{
    /* A damaged file may hold any two numbers, whose sum must only wrap. */
    return (int64_t)((uint64_t)app_ns + (uint64_t)definitions->wall_offset_ns);
}
