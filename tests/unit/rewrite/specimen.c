#include "tests/unit/rewrite/specimen.h"

#include "agent/support/file.h"
#include "profiler/engines/rejit/rewrite/validate.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/state_machine.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_FILE_BYTES = 1 << 28
};

const char *specimen_folder(const char *dotnet, const char *relative)
{
    static char path[PATH_MAX];
    assert_non_null(realpath(dotnet, path));
    char *name = strrchr(path, '/') + 1;
    snprintf(name, sizeof path - (size_t)(name - path), "%s", relative);
    return path;
}

/* Each request gets a row of its own, past those in the file. */
static uint32_t add_row(struct token_source *source, enum table table, const char *description)
{
    struct specimen *s = (struct specimen *)source;
    writer_text(&s->requested, description);
    writer_u8(&s->requested, '\n');
    if (++s->request_count == s->failing_request)
        return 0;
    return token_of(table, metadata_row_count(&s->md, table) + s->request_count);
}

static uint32_t add_signature(struct token_source *source, struct reader blob)
{
    (void)blob;
    return add_row(source, TABLE_STAND_ALONE_SIG, "signature");
}

static uint32_t add_type_spec(struct token_source *source, struct reader blob)
{
    (void)blob;
    return add_row(source, TABLE_TYPE_SPEC, "type spec");
}

static uint32_t add_type(struct token_source *source, const char *name_space, const char *name)
{
    (void)name_space;
    return add_row(source, TABLE_TYPE_REF, name);
}

static uint32_t add_method(struct token_source *source, const char *name_space,
                           const char *type_name, const char *name, struct reader signature)
{
    (void)name_space, (void)type_name, (void)signature;
    return add_row(source, TABLE_MEMBER_REF, name);
}

static struct reader body_at(const void *context, uint32_t rva)
{
    const struct specimen *s = context;
    return pe_reader_at(&s->pe, s->file.data, rva);
}

bool specimen_open(struct specimen *s, const char *path)
{
    *s = (struct specimen){.tokens = {add_signature, add_type_spec, add_type, add_method}};
    struct error err;
    if (!file_read(path, MAX_FILE_BYTES, &s->file, &err))
        fail_msg("%s", err.detail);
    struct reader metadata;
    if (!pe_parse(&s->pe, s->file.data, s->file.size, PE_FLAT, &err) ||
        !pe_find_metadata(&s->pe, s->file.data, &metadata, &err) ||
        !metadata_open(&s->md, metadata.next, metadata.left, &err))
        return false;
    s->md.type_index = &s->type_index;
    s->md.bodies = (struct method_bodies){body_at, s};
    return true;
}

void specimen_open_core_library(struct specimen *s)
{
    assert_true(specimen_open(s, specimen_folder(DOTNET_10,
                                                 "shared/Microsoft.NETCore.App/" DOTNET_10_VERSION
                                                 "/System.Private.CoreLib.dll")));
}

void specimen_close(struct specimen *s)
{
    type_index_free(&s->type_index);
    writer_free(&s->file);
    writer_free(&s->requested);
}

uint32_t specimen_method(const struct specimen *s, const char *type, const char *name)
{
    uint32_t method = metadata_find_method(
        &s->md, metadata_find_reflected_type(&s->md, type, strlen(type)), name);
    if (method == 0)
        fail_msg("there is no %s.%s", type, name);
    return method;
}

struct reader specimen_body(const struct specimen *s, uint32_t method)
{
    struct method_row row;
    if (!metadata_method(&s->md, method, &row) || row.rva == 0 ||
        (row.impl_flags & METHOD_IMPL_CODE_TYPE_MASK))
        return (struct reader){.failed = true};
    return pe_reader_at(&s->pe, s->file.data, row.rva);
}

struct rewrite_request specimen_request(struct specimen *s, uint32_t method, enum point_kind first,
                                        enum point_kind last)
{
    s->request_count = 0;
    writer_rewind(&s->requested, 0);
    struct rewrite_request request = {
        .metadata = &s->md,
        .method = method,
        .body = specimen_body(s, method),
        .tokens = &s->tokens,
        .pass_type_arguments = true,
    };
    struct method_signature signature;
    if (validate_read_signature(&s->md, method, &signature))
        request.returned_task = rewrite_task_type(&s->md, signature.result);
    static struct probe_point points[POINT_FAILURE + 1];
    for (enum point_kind kind = first; kind <= last; kind++)
        points[kind].kind = kind;
    request.context = (const struct method_context *)s;
    request.points = points + first;
    request.point_count = last - first + 1;
    return request;
}

bool specimen_async_request(struct specimen *s, uint32_t method, struct rewrite_request *out)
{
    struct state_machine machine;
    struct type_row builder;
    if (state_machine_of(&s->md, method, &machine) != STATE_MACHINE_ASYNC ||
        !metadata_type(&s->md, machine.builder_type, &builder) ||
        strcmp(builder.namespace_name, COMPILER_SERVICES) != 0)
        return false;
    *out = specimen_request(s, machine.move_next, POINT_FIRST_RUN, POINT_FAILURE);
    out->builder.field = machine.builder_field;
    out->builder.pooled = strstr(builder.name, "Pooling") != NULL;
    return true;
}
