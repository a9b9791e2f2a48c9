#include "profiler/shared/image/makers.h"

#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/type_index.h"

#include <stdatomic.h>
#include <stdlib.h>

/* An entry is a MethodDef's row, with these above it. */
enum {
    SEVERAL = 1 << 24,
    /* A `backgroundTask` is constructed by its method, and may also be started by a closure. */
    CONSTRUCTS = 1 << 25,
};

struct reader makers_started_type(const struct metadata *md,
                                  const struct il_instruction *instruction)
{
    struct method_spec_row instance;
    struct type_list arguments;
    struct method_signature signature;
    if ((instruction->opcode != IL_CALL && instruction->opcode != IL_CALLVIRT) ||
        !metadata_method_spec(md, (uint32_t)instruction->operand, &instance) ||
        !signature_method_spec(instance.instantiation, &arguments) || arguments.count != 1 ||
        !signature_method(metadata_signature(md, instance.method), &signature) ||
        !signature.has_this || signature.params.count != 1 ||
        signature_element(signature.result) != ELEMENT_VOID ||
        signature_element(signature.params.types) != ELEMENT_BYREF)
        return (struct reader){.failed = true};
    return signature_type_at(arguments, 0);
}

static uint32_t named_by(const struct metadata *md, const struct il_instruction *instruction)
{
    uint32_t token = (uint32_t)instruction->operand;
    switch (instruction->opcode) {
    case IL_INITOBJ:
        return metadata_generic_definition(md, token);
    case IL_NEWOBJ:
    case IL_LDSFLD:
        return method_code_owner(md, token);
    default:
        return method_code_type(makers_started_type(md, instruction));
    }
}

uint32_t makers_product(const struct metadata *md, const struct il_instruction *instruction)
{
    uint32_t callee = method_code_callee(md, instruction);
    if (instruction->opcode == IL_CALL && made_type_is_task_glue(md, callee))
        return callee;
    uint32_t type = callee || instruction->opcode == IL_INITOBJ || instruction->opcode == IL_LDSFLD
                        ? named_by(md, instruction)
                        : 0;
    return token_table(type) == TABLE_TYPE_DEF && metadata_has(md, type) ? type : 0;
}

static size_t place_of(const struct metadata *md, uint32_t product)
{
    return token_row(product) +
           (token_table(product) == TABLE_TYPE_DEF ? 0 : metadata_row_count(md, TABLE_TYPE_DEF));
}

static void note_maker(uint32_t *entry, uint32_t method, bool constructs)
{
    if (*entry == 0 ||
        (constructs && !(*entry & CONSTRUCTS) && token_row(*entry) != token_row(method)))
        *entry = token_row(method);
    else if (token_row(*entry) != token_row(method) && constructs == !!(*entry & CONSTRUCTS))
        *entry |= SEVERAL;
    if (constructs)
        *entry |= CONSTRUCTS;
}

static uint32_t *list_makers(const struct metadata *md)
{
    struct token_range methods = metadata_all(md, TABLE_METHOD_DEF);
    size_t count =
        1 + (size_t)metadata_row_count(md, TABLE_TYPE_DEF) + (methods.end - methods.first);
    uint32_t *entries = calloc(count, sizeof *entries);
    for (uint32_t method = methods.first; entries && method < methods.end; method++) {
        struct il_body code = method_code_read(md, method);
        for (uint32_t i = 0; i < code.instruction_count; i++) {
            const struct il_instruction *instruction = &code.instructions[i];
            uint32_t product = makers_product(md, instruction);
            if (product && product != metadata_owner(md, method))
                note_maker(&entries[place_of(md, product)], method,
                           makers_started_type(md, instruction).failed);
        }
        il_free(&code);
    }
    return entries;
}

uint32_t makers_find(const struct metadata *md, uint32_t product)
{
    struct type_index *index = md->type_index;
    enum table table = token_table(product);
    if (!index || !md->bodies.at || (table != TABLE_TYPE_DEF && table != TABLE_METHOD_DEF) ||
        !metadata_has(md, product))
        return 0;
    uint32_t *entries = index->makers;
    if (!entries) {
        uint32_t *listed = list_makers(md);
        if (atomic_compare_exchange_strong(&index->makers, &entries, listed))
            entries = listed;
        else
            free(listed);
    }
    uint32_t entry = entries ? entries[place_of(md, product)] : 0;
    return entry == 0 || entry & SEVERAL ? 0 : token_of(TABLE_METHOD_DEF, token_row(entry));
}
