#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Where to find PDBs, besides in and beside their assemblies. */
struct symbol_options {
    const char *const *folders;
    size_t folder_count;
    bool disabled; /* read none at all */
};
