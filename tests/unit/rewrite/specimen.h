/* An assembly from disk, and a stand-in for the runtime that adds rows to it. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/type_index.h"

/* The folder of a shared framework: FRAMEWORK_FOLDER(DOTNET_8, "Microsoft.NETCore.App"). */
#define FRAMEWORK_FOLDER(dotnet, name) specimen_folder(dotnet, "shared/" name "/" dotnet##_VERSION)
/* A path beside a `dotnet` program. It lasts until the next call. */
const char *specimen_folder(const char *dotnet, const char *relative);

#define BYTES(...) reader_of((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

struct specimen {
    struct token_source tokens;
    struct writer file;
    struct pe pe;
    struct metadata md;
    struct type_index type_index;
    uint32_t request_count;   /* for tokens, since specimen_request */
    uint32_t failing_request; /* counted from 1; 0 for none */
    struct writer requested;  /* a line for each */
};

/* False if the file is no .NET assembly. Close it either way. */
bool specimen_open(struct specimen *s, const char *path);
void specimen_open_core_library(struct specimen *s);
void specimen_close(struct specimen *s);

/* The first method of this name in a type such as "System.Math". It must exist. */
uint32_t specimen_method(const struct specimen *s, const char *type, const char *name);
/* Failed if the method has no IL. */
struct reader specimen_body(const struct specimen *s, uint32_t method);

/* With sites from `first` to `last`, and type arguments. */
struct rewrite_request specimen_request(struct specimen *s, uint32_t method, enum point_kind first,
                                        enum point_kind last);
/* For the MoveNext of `method`. False unless it is an async method with a builder of CoreLib's. */
bool specimen_async_request(struct specimen *s, uint32_t method, struct rewrite_request *out);
