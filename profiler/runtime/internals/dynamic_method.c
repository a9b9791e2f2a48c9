#include "profiler/runtime/internals/dynamic_method.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/internals/precode.h"

#define WORD sizeof(uintptr_t)

enum {
    METHOD_WORDS = 12,
    RESOLVER_WORDS = 6,
    CODE_HEADER_WORDS = 6,
    MAX_CODE_BYTES = 4 << 20,
};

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
                                       .compile_entry = precode_compile_entry(precode),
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
