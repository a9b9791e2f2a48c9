/* The metadata rows that one rewrite asks for. The module's file lacks them, so their signatures
 * are kept here for the validator. Failure sticks: later requests give 0.
 * The tables are those of ECMA-335 II.22.25, II.22.36, II.22.38 and II.22.39. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"

/* Zeroed but for `source` at first. */
struct added_rows {
    struct token_source *source;
    struct writer rows; /* each a token and a block */
    bool failed;
    struct error error;
};

/* All that generated code may call in CoreLib. */
enum core_method {
    CORE_CURRENT_THREAD, /* static Thread Thread.CurrentThread */
    CORE_TYPE_ADDRESS,   /* static nint RuntimeTypeHandle.ToIntPtr(RuntimeTypeHandle) */
    CORE_TASK_ID,        /* int Task.Id */
    CORE_IDENTITY_HASH,  /* static int RuntimeHelpers.GetHashCode(object) */
    CORE_METHOD_COUNT
};

uint32_t added_signature(struct added_rows *added, struct reader blob);
uint32_t added_type_spec(struct added_rows *added, struct reader blob);
uint32_t added_core_type(struct added_rows *added, const char *name_space, const char *name);
uint32_t added_core_method(struct added_rows *added, enum core_method method);
/* Of AsyncLocal<object>. */
uint32_t added_async_local_method(struct added_rows *added, const char *name,
                                  struct reader signature);

/* False if `token` was not asked for. A type of CoreLib has an empty signature. */
bool added_rows_find(const struct added_rows *added, uint32_t token, struct reader *signature);
void added_rows_free(struct added_rows *added);
