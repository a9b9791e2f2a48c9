#include "profiler/runtime/internals/precode.h"

#include "profiler/os/safe_memory.h"

#include <string.h>

enum {
    JUMP_BYTES = 6
};

/* jmp [target]; mov r10, [function]; jmp [compiler] */
uintptr_t precode_data_of(uintptr_t precode)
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

uintptr_t precode_compile_entry(uintptr_t precode)
{
    return precode + JUMP_BYTES;
}

const uintptr_t patched_stub_start = 0;

uintptr_t counting_stub_code(uintptr_t stub)
{
    (void)stub;
    return 0;
}
