/* The assemblies that the default load context finds without asking the app's code: those that the
 * host has listed from deps.json, and those inside a single-file app. Control thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct deployed {
    const char *path;
    uint64_t offset; /* not 0 inside a single-file app */
    bool is_compressed;
};

/* NULL if the assembly of this simple name is not among them. The answer is never freed. */
const struct deployed *deployment_find(const char *name);
