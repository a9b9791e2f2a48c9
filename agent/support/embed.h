/* Puts a file's bytes in the program. */
#pragma once

#include "profiler/shared/base/reader.h"

/* Defines `struct reader name(void)`. The compiler does not report the file as a dependency, so
 * name it in the source file's OBJECT_DEPENDS. */
#define EMBED_FILE(name, path)                                                                     \
    __asm__(".pushsection .rodata\n" #name "_begin: .incbin \"" path "\"\n" #name "_end:\n"        \
            ".popsection");                                                                        \
    __attribute__((visibility("hidden"))) extern const uint8_t name##_begin[], name##_end[];       \
    struct reader name(void)                                                                       \
    {                                                                                              \
        return reader_of(name##_begin, (uintptr_t)name##_end - (uintptr_t)name##_begin);           \
    }
