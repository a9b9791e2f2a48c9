#include "profiler/shared/image/made_types.h"

#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/signature.h"

enum {
    MAX_CLOSURE_METHODS = 3 /* Invoke, a constructor and a static one */
};

#define COLLECTIONS "System.Collections.Generic"

static bool implements(const struct metadata *md, uint32_t type, const char *namespace_name,
                       const char *name)
{
    struct token_range rows = metadata_interface_impls(md, type);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t interface = metadata_cell(md, row, COL_INTERFACE_IMPL_INTERFACE);
        if (metadata_type_is(md, metadata_generic_definition(md, interface), namespace_name, name))
            return true;
    }
    return false;
}

static uint32_t explicit_override(const struct metadata *md, uint32_t type, const char *name)
{
    struct token_range rows = metadata_method_impls(md, type);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t body = metadata_cell(md, row, COL_METHOD_IMPL_BODY);
        uint32_t declared = metadata_cell(md, row, COL_METHOD_IMPL_DECLARATION);
        if (token_table(body) == TABLE_METHOD_DEF && strcmp(metadata_name(md, declared), name) == 0)
            return body;
    }
    return 0;
}

uint32_t made_type_override(const struct metadata *md, uint32_t type, const char *name)
{
    uint32_t method = explicit_override(md, type, name);
    return method ? method : metadata_find_method(md, type, name);
}

/* An enumerator that someone wrote is constructed from what it enumerates, and seldom implements
 * MoveNext explicitly. The compilers' take only their first state. */
static bool is_iterator(const struct metadata *md, uint32_t type)
{
    struct method_signature constructor;
    return implements(md, type, "System.Collections", "IEnumerator") &&
           implements(md, type, COLLECTIONS, "IEnumerator`1") &&
           explicit_override(md, type, "MoveNext") &&
           signature_method(metadata_signature(md, metadata_find_method(md, type, ".ctor")),
                            &constructor) &&
           constructor.params.count == 1 &&
           signature_element(constructor.params.types) == ELEMENT_I4;
}

static enum made_kind kind_by_interfaces(const struct metadata *md, uint32_t type)
{
    if (!implements(md, type, COMPILER_SERVICES, "IAsyncStateMachine"))
        return is_iterator(md, type) ? MADE_ITERATOR : MADE_NONE;
    if (implements(md, type, COLLECTIONS, "IAsyncEnumerator`1"))
        return MADE_ASYNC_ITERATOR;
    return implements(md, type, FSHARP_SERVICES, "IResumableStateMachine`1") ? MADE_FSHARP_TASK
                                                                             : MADE_ASYNC;
}

static bool is_fsharp_service(const struct metadata *md, struct reader type, const char *name)
{
    return metadata_type_is(md, method_code_type(type), FSHARP_SERVICES, name);
}

/* A part either gives the code that follows it, or runs a step on the machine that it is passed. */
static uint32_t task_part_of(const struct metadata *md, uint32_t type)
{
    struct token_range methods = metadata_methods(md, type);
    if (methods.end - methods.first > MAX_CLOSURE_METHODS)
        return 0;
    for (uint32_t method = methods.first; method < methods.end; method++) {
        struct method_signature signature;
        if (signature_method(metadata_signature(md, method), &signature) && signature.has_this &&
            (is_fsharp_service(md, signature.result, "ResumableCode`2") ||
             (signature.params.count == 1 &&
              is_fsharp_service(md, signature.params.types, "ResumableStateMachine`1"))))
            return method;
    }
    return 0;
}

/* Those of several parameters are nested in OptimizedClosures. */
static bool is_fsharp_function(const struct metadata *md, uint32_t type)
{
    return metadata_type_is(md, type, "Microsoft.FSharp.Core", "FSharpFunc`2") ||
           metadata_type_is(md, metadata_enclosing_type(md, type), "Microsoft.FSharp.Core",
                            "OptimizedClosures");
}

static struct made_type with_body(enum made_kind kind, uint32_t body)
{
    return (struct made_type){body ? kind : MADE_NONE, body};
}

struct made_type made_type_of(const struct metadata *md, uint32_t type)
{
    if (token_table(type) != TABLE_TYPE_DEF)
        return (struct made_type){0};
    uint32_t flags = metadata_cell(md, type, COL_TYPE_DEF_FLAGS);
    if (!(flags & TYPE_FLAG_SEALED) ||
        (flags & TYPE_VISIBILITY_MASK) < TYPE_VISIBILITY_NESTED_PUBLIC)
        return (struct made_type){0};

    uint32_t base = metadata_generic_definition(md, metadata_cell(md, type, COL_TYPE_DEF_EXTENDS));
    if (metadata_type_is(md, base, FSHARP_SERVICES, "GeneratedSequenceBase`1"))
        return with_body(MADE_FSHARP_SEQUENCE, made_type_override(md, type, "GenerateNext"));
    if (metadata_type_is(md, base, FSHARP_SERVICES, "ResumptionDynamicInfo`1"))
        return with_body(MADE_FSHARP_TASK_DRIVER, made_type_override(md, type, "MoveNext"));
    enum made_kind kind = kind_by_interfaces(md, type);
    if (kind != MADE_NONE)
        return with_body(kind, made_type_override(md, type, "MoveNext"));
    uint32_t part = task_part_of(md, type);
    if (part || !is_fsharp_function(md, base))
        return with_body(MADE_FSHARP_TASK_PART, part);
    return with_body(MADE_FSHARP_CLOSURE, made_type_override(md, type, "Invoke"));
}

bool made_type_is_task_glue(const struct metadata *md, uint32_t method)
{
    struct method_signature signature;
    return token_table(method) == TABLE_METHOD_DEF &&
           metadata_cell(md, method, COL_METHOD_FLAGS) & MEMBER_FLAG_STATIC &&
           signature_method(metadata_signature(md, method), &signature) &&
           is_fsharp_service(md, signature.result, "ResumableCode`2");
}
