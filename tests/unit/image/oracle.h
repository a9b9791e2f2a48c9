/* Runs the app `names`, which prints what .NET itself says about assemblies and stack traces. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <stdio.h>

#define NAMES_APP APPS_DIR "/names/names.dll"
#define NAMES_LIBRARY APPS_DIR "/names_library/names_library.dll"
#define NAMES_EMBEDDED APPS_DIR "/names_embedded/names_embedded.dll"

struct oracle {
    FILE *output;
    char *line;
    size_t capacity;
};

/* `dotnet` is DOTNET_8 or the like. The shell reads the arguments. */
PRINTF_LIKE(2, 3) struct oracle oracle_start(const char *dotnet, const char *arguments_format, ...);
/* Without the line feed; NULL at the end. It lives until the next call. */
const char *oracle_read(struct oracle *oracle);
/* The next line must be the contents of `ours`, which this empties. */
void oracle_expect(struct oracle *oracle, struct writer *ours);
/* All must have been read, and the app must exit with 0. */
void oracle_finish(struct oracle *oracle);

/* A path in the installation of .NET 10, which lives until the next call. */
PRINTF_LIKE(1, 2) const char *oracle_dotnet_path(const char *format, ...);
/* The same, for an assembly of its shared framework. */
const char *oracle_framework_path(const char *assembly);
