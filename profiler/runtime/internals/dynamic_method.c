#include "profiler/runtime/internals/dynamic_method.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/object_model.h"

#define WORD sizeof(uintptr_t)

enum {
    METHOD_WORDS = 12,
    RESOLVER_WORDS = 6,
    CODE_HEADER_WORDS = 6,
    MAX_CODE_BYTES = 4 << 20,
    JUMP_BYTES = 6,
};

struct precode_data {
    uintptr_t target;
    function_id function;
};

/* A FixupPrecode on x86-64 is `jmp [target]; mov r10, [function]; jmp [compiler]`, with its data in
 * a page of its own. Returns the address of that data, or 0. */
static uintptr_t precode_data_of(uintptr_t precode)
{
    uint8_t code[15];
    int32_t to_target, to_function;
    if (!peek(precode, code, sizeof code) || memcmp(code, "\xff\x25", 2) != 0 ||
        memcmp(code + JUMP_BYTES, "\x4c\x8b\x15", 3) != 0 || memcmp(code + 13, "\xff\x25", 2) != 0)
        return 0;
    memcpy(&to_target, code + 2, sizeof to_target);
    memcpy(&to_function, code + 9, sizeof to_function);
    uintptr_t data = precode + JUMP_BYTES + (uintptr_t)(intptr_t)to_target;
    uintptr_t function_place = precode + 13 + (uintptr_t)(intptr_t)to_function;
    return function_place == data + offsetof(struct precode_data, function) ? data : 0;
}

static function_id function_of_precode(uintptr_t precode)
{
    uintptr_t data = precode_data_of(precode);
    return data ? peek_word(data + offsetof(struct precode_data, function)) : 0;
}

/* The resolver is the MethodDesc's last field. The slots for its entry point and its code follow.
 */
bool dynamic_method_locate(function_id function, struct dynamic_method *out)
{
    for (size_t i = 1; i < METHOD_WORDS; i++) {
        uintptr_t place = function + i * WORD, resolver = peek_word(place);
        if (!resolver || peek_word(resolver + WORD) != function)
            continue;
        uintptr_t precode = peek_word(place + WORD);
        if (function_of_precode(precode) != function)
            continue;
        *out = (struct dynamic_method){.function = function,
                                       .resolver = resolver,
                                       .precode = precode,
                                       .compile_entry = precode + JUMP_BYTES,
                                       .target = (_Atomic uintptr_t *)precode_data_of(precode),
                                       .code = (_Atomic uintptr_t *)(place + 2 * WORD)};
        return true;
    }
    return false;
}

/* One of the native resolver's first fields is a weak handle to it. */
uintptr_t dynamic_method_managed_resolver(const struct dynamic_method *method)
{
    for (size_t i = 2; i < RESOLVER_WORDS; i++) {
        uintptr_t object = peek_word(peek_word(method->resolver + i * WORD));
        if (object_model_is_resolver(object))
            return object;
    }
    return 0;
}

bool dynamic_method_at(uintptr_t place, uintptr_t header, struct dynamic_method *out)
{
    if (header <= place || header - place > MAX_CODE_BYTES)
        return false;
    for (size_t i = 0; i < CODE_HEADER_WORDS; i++) {
        function_id function = peek_word(header + i * WORD);
        if (function && dynamic_method_locate(function, out))
            return true;
    }
    return false;
}

bool dynamic_method_starts_at(uintptr_t address)
{
    struct dynamic_method method;
    function_id function = function_of_precode(address);
    return function ? dynamic_method_locate(function, &method)
                    : dynamic_method_at(address - WORD, peek_word(address - WORD), &method);
}
