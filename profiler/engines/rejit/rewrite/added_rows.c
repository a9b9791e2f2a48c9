#include "profiler/engines/rejit/rewrite/added_rows.h"

#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"

enum {
    CORE_SIGNATURE_MAX_BYTES = 16
};

/* CLASS or VALUETYPE in a signature stands for the method's own type. */
static const struct core_method_row {
    const char *name_space, *type, *name;
    uint8_t convention, result, parameter; /* 0 for no parameter */
} core_methods[CORE_METHOD_COUNT] = {
    [CORE_CURRENT_THREAD] = {"System.Threading", "Thread", "get_CurrentThread", SIGNATURE_DEFAULT,
                             ELEMENT_CLASS, 0},
    /* The JIT folds this into the handle itself. `Value` would allocate the type's Type object. */
    [CORE_TYPE_ADDRESS] = {"System", "RuntimeTypeHandle", "ToIntPtr", SIGNATURE_DEFAULT, ELEMENT_I,
                           ELEMENT_VALUETYPE},
    [CORE_TASK_ID] = {"System.Threading.Tasks", "Task", "get_Id", SIGNATURE_HAS_THIS, ELEMENT_I4,
                      0},
    [CORE_IDENTITY_HASH] = {COMPILER_SERVICES, "RuntimeHelpers", "GetHashCode", SIGNATURE_DEFAULT,
                            ELEMENT_I4, ELEMENT_OBJECT},
};

static bool may_ask(struct added_rows *added, struct reader blob)
{
    if (!added->failed && blob.failed)
        added->failed = !error_out_of_memory(&added->error);
    return !added->failed;
}

static uint32_t keep(struct added_rows *added, uint32_t token, struct reader signature)
{
    if (token == 0) {
        added->failed = true;
        error_set(&added->error, ERR_UNSUPPORTED,
                  "the runtime would not add the probe's signatures to its module");
        return 0;
    }
    writer_u32(&added->rows, token);
    writer_block(&added->rows, signature);
    return may_ask(added, writer_contents(&added->rows)) ? token : 0;
}

static uint32_t keep_core(struct added_rows *added, uint32_t token, struct reader signature,
                          const char *outer_name, const char *name)
{
    if (token != 0)
        return keep(added, token, signature);
    added->failed = true;
    error_set(&added->error, ERR_UNSUPPORTED,
              "the probe needs %s.%s, which this app's System.Private.CoreLib does not offer; "
              "it may have been trimmed away",
              outer_name, name);
    return 0;
}

uint32_t added_signature(struct added_rows *added, struct reader blob)
{
    if (!may_ask(added, blob))
        return 0;
    return keep(added, added->source->signature(added->source, blob), blob);
}

uint32_t added_type_spec(struct added_rows *added, struct reader blob)
{
    if (!may_ask(added, blob))
        return 0;
    return keep(added, added->source->type_spec(added->source, blob), blob);
}

uint32_t added_core_type(struct added_rows *added, const char *name_space, const char *name)
{
    if (added->failed)
        return 0;
    uint32_t token = added->source->core_type(added->source, name_space, name);
    return keep_core(added, token, (struct reader){0}, name_space, name);
}

static void write_element(struct added_rows *added, const struct core_method_row *row,
                          enum element element, struct writer *out)
{
    writer_u8(out, element);
    if (element == ELEMENT_CLASS || element == ELEMENT_VALUETYPE)
        signature_write_token(out, added_core_type(added, row->name_space, row->type));
}

uint32_t added_core_method(struct added_rows *added, enum core_method method)
{
    const struct core_method_row *row = &core_methods[method];
    uint8_t storage[CORE_SIGNATURE_MAX_BYTES];
    struct writer out = writer_fixed(storage, sizeof storage);
    writer_u8(&out, row->convention);
    writer_u8(&out, row->parameter != 0);
    write_element(added, row, row->result, &out);
    if (row->parameter != 0)
        write_element(added, row, row->parameter, &out);

    struct reader signature = writer_contents(&out);
    if (!may_ask(added, signature))
        return 0;
    uint32_t token =
        added->source->core_method(added->source, row->name_space, row->type, row->name, signature);
    return keep_core(added, token, signature, row->type, row->name);
}

uint32_t added_async_local_method(struct added_rows *added, const char *name,
                                  struct reader signature)
{
    static const char name_space[] = "System.Threading", type[] = "AsyncLocal`1";
    uint8_t storage[CORE_SIGNATURE_MAX_BYTES];
    struct writer blob = writer_fixed(storage, sizeof storage);
    writer_u8(&blob, ELEMENT_GENERICINST);
    writer_u8(&blob, ELEMENT_CLASS);
    signature_write_token(&blob, added_core_type(added, name_space, type));
    writer_u8(&blob, 1);
    writer_u8(&blob, ELEMENT_OBJECT);
    uint32_t instance = added_type_spec(added, writer_contents(&blob));
    if (added->failed)
        return 0;
    uint32_t token = added->source->core_instance_method(added->source, instance, name_space, type,
                                                         name, signature);
    return keep_core(added, token, signature, type, name);
}

bool added_rows_find(const struct added_rows *added, uint32_t token, struct reader *signature)
{
    struct reader rows = writer_contents(&added->rows);
    while (rows.left > 0 && !rows.failed) {
        uint32_t found = reader_u32(&rows);
        *signature = reader_block(&rows);
        if (found == token)
            return true;
    }
    return false;
}

void added_rows_free(struct added_rows *added)
{
    writer_free(&added->rows);
}
