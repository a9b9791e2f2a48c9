#include "profiler/runtime/internals/object_model.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/core_class.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"

#define WORD sizeof(uintptr_t)

enum {
    /* MethodDescs lie in chunks. Each says in one byte how many words lie between it and the
     * chunk's header, which starts with the MethodTable. */
    CHUNK_INDEX_OFFSET = 2,
    MAX_HEADER_WORDS = 8,
    /* An array has its u32 length after its MethodTable, and its elements after that. */
    ARRAY_HEADER_WORDS = 2,
    MAX_TOKENS = 4096,
    MAX_OBJECT_WORDS = 16,
    /* From a token to its handle, to the member, to the member's type, to the allocator. */
    KEEPALIVE_DEPTH = 3,
};

static bool is_proved;
static uintptr_t heap_address;
static size_t chunk_header_bytes, module_offset, parent_offset;
static class_id delegate_class, resolver_class, allocator_class;
static size_t code_offsets[2], scope_offset, method_offset, tokens_offset;
static size_t parameter_types_offset, return_type_offset;

/* 0 unless one of the words after the first holds `value`. */
static size_t find_word(uintptr_t start, uintptr_t value)
{
    for (size_t i = 1; value && i < MAX_HEADER_WORDS; i++)
        if (peek_word(start + i * WORD) == value)
            return i * WORD;
    return 0;
}

static class_id class_of(function_id function)
{
    uint8_t index;
    return peek(function + CHUNK_INDEX_OFFSET, &index, sizeof index)
               ? peek_word(function - index * WORD - chunk_header_bytes)
               : 0;
}

static bool methods_lead_to(struct core_class owner)
{
    const struct module *core = modules_core();
    struct token_range methods = metadata_methods(core->metadata, owner.token);
    uint32_t tried = 0;
    for (uint32_t token = methods.first; token < methods.end; token++) {
        function_id function = 0;
        if (!hr_succeeded(RUNTIME_CALL(GetFunctionFromToken, core->runtime_id, token, &function)))
            continue;
        if (class_of(function) != owner.id)
            return false;
        tried++;
    }
    return tried > 1;
}

static bool prove_chunks(struct core_class sample)
{
    for (size_t words = 1; sample.id && words < MAX_HEADER_WORDS; words++) {
        chunk_header_bytes = words * WORD;
        if (methods_lead_to(sample))
            return true;
    }
    return false;
}

static bool prove_delegates(void)
{
    struct core_class base = core_class_find("System", "Delegate");
    delegate_class = core_class_find("System", "MulticastDelegate").id;
    parent_offset = find_word(delegate_class, base.id);
    module_offset = find_word(delegate_class, modules_core()->runtime_id);
    code_offsets[0] = core_class_offset(base, "_methodPtr");
    code_offsets[1] = core_class_offset(base, "_methodPtrAux");
    return parent_offset && module_offset && code_offsets[0] && code_offsets[1] &&
           prove_chunks(base);
}

static bool prove_resolvers(void)
{
    static const char emit[] = "System.Reflection.Emit";
    struct core_class resolver = core_class_find(emit, "DynamicResolver");
    struct core_class method = core_class_find(emit, "DynamicMethod");
    resolver_class = resolver.id;
    allocator_class = core_class_find("System.Reflection", "LoaderAllocator").id;
    scope_offset = core_class_offset(resolver, "m_scope");
    method_offset = core_class_offset(resolver, "m_method");
    tokens_offset = core_class_offset(core_class_find(emit, "DynamicScope"), "m_tokens");
    parameter_types_offset = core_class_offset(method, "_parameterTypes");
    return_type_offset = core_class_offset(method, "_returnType");
    /* A trimmed CoreLib may have no dynamic methods at all. */
    return resolver.token == 0 || resolver_class;
}

/* A static reference is kept in a pinned array. This class's statics exist from start-up on. */
static bool find_heap(void)
{
    const struct module *core = modules_core();
    struct core_class owner = core_class_find("System", "AppContext");
    uint32_t field = owner.id ? metadata_find_field(core->metadata, owner.token, "s_dataStore") : 0;
    uintptr_t domain = runtime_domain();
    return field && domain &&
           hr_succeeded(
               RUNTIME_CALL(GetAppDomainStaticAddress, owner.id, field, domain, &heap_address));
}

bool object_model_prove(void)
{
    if (!is_proved)
        is_proved = prove_delegates() && prove_resolvers() && find_heap();
    return is_proved;
}

uintptr_t object_model_heap_address(void)
{
    return heap_address;
}

bool object_model_has_parent(uintptr_t object, class_id parent)
{
    class_id type = peek_word(object);
    return type && peek_word(type + parent_offset) == parent;
}

runtime_module_id object_model_module_of(function_id function)
{
    class_id owner = class_of(function);
    return owner ? peek_word(owner + module_offset) : 0;
}

bool object_model_is_in_delegate(uintptr_t place)
{
    for (size_t i = 0; i < COUNT_OF(code_offsets); i++)
        if (object_model_has_parent(place - code_offsets[i], delegate_class))
            return true;
    return false;
}

bool object_model_is_resolver(uintptr_t object)
{
    return resolver_class && peek_word(object) == resolver_class;
}

/* A type or member of a collectible assembly refers to that assembly's managed LoaderAllocator. */
static bool leads_to_allocator(uintptr_t object, int depth)
{
    uintptr_t words[MAX_OBJECT_WORDS];
    uint32_t sizes[2]; /* of an element, and of the object with its header */
    if (object % WORD != 0 || !peek(object, words, WORD))
        return false;
    if (words[0] == allocator_class)
        return true;
    if (depth == 0 || !peek(words[0], sizes, sizeof sizes) || sizes[1] < 2 * WORD ||
        peek_word(words[0] + module_offset) != modules_core()->runtime_id)
        return false;
    size_t count = MIN_OF(sizes[1] / WORD - 1, MAX_OBJECT_WORDS);
    if (!peek(object, words, count * WORD))
        return false;
    for (size_t i = 1; i < count; i++)
        if (words[i] && leads_to_allocator(words[i], depth - 1))
            return true;
    return false;
}

static bool elements_lead_to_allocator(uintptr_t array, int depth)
{
    uint32_t length = (uint32_t)peek_word(array + WORD);
    for (uint32_t i = 0; i < MIN_OF(length, MAX_TOKENS); i++)
        if (leads_to_allocator(peek_word(array + (ARRAY_HEADER_WORDS + i) * WORD), depth))
            return true;
    return length > MAX_TOKENS;
}

bool object_model_resolver_holds_collectible(uintptr_t resolver)
{
    if (!allocator_class || !scope_offset || !method_offset || !tokens_offset ||
        !parameter_types_offset || !return_type_offset)
        return true;
    uintptr_t method = peek_word(resolver + method_offset);
    uintptr_t list = peek_word(peek_word(resolver + scope_offset) + tokens_offset);
    /* A list's array is its only reference, and so its first field. */
    return elements_lead_to_allocator(peek_word(list + WORD), KEEPALIVE_DEPTH) ||
           elements_lead_to_allocator(peek_word(method + parameter_types_offset), 1) ||
           leads_to_allocator(peek_word(method + return_type_offset), 1);
}
