#include "profiler/values/reading/layout.h"

#include "profiler/values/reading/resolve.h"

const struct layout layout_null = {.kind = LAYOUT_NULL, .name = "null"};
const struct layout layout_omitted = {.kind = LAYOUT_NULL, .name = "null"};
const struct layout layout_redacted = {.kind = LAYOUT_REDACTED, .name = ""};
const struct layout layout_pending = {.kind = LAYOUT_PENDING, .name = ""};
const struct layout layout_too_costly = {.kind = LAYOUT_TOO_COSTLY, .name = ""};
const struct layout layout_unfamiliar =
    LAYOUT_OF_PROBLEM("its private fields are not the ones expected");
const struct layout layout_computed =
    LAYOUT_OF_PROBLEM("it is computed, and none of the app's code is run");

const struct layout layout_reference = {.kind = LAYOUT_REFERENCE,
                                        .resolve = resolve_reference,
                                        .size = sizeof(void *),
                                        .name = "object"};
const struct layout layout_string = {.kind = LAYOUT_TEXT, .name = "string"};

#define SCALAR(its_kind, type, its_name, signedness)                                               \
    {                                                                                              \
        .kind = (its_kind), .size = sizeof(type), .is_signed = (signedness), .name = (its_name)    \
    }

const struct layout layout_pointer = SCALAR(LAYOUT_POINTER, void *, "void*", false);
const struct layout layout_bool = SCALAR(LAYOUT_BOOL, uint8_t, "bool", false);
const struct layout layout_char = SCALAR(LAYOUT_CHAR, uint16_t, "char", false);
const struct layout layout_float = SCALAR(LAYOUT_FLOAT, float, "float", false);
const struct layout layout_double = SCALAR(LAYOUT_FLOAT, double, "double", false);
const struct layout layout_sbyte = SCALAR(LAYOUT_INTEGER, int8_t, "sbyte", true);
const struct layout layout_short = SCALAR(LAYOUT_INTEGER, int16_t, "short", true);
const struct layout layout_int = SCALAR(LAYOUT_INTEGER, int32_t, "int", true);
const struct layout layout_long = SCALAR(LAYOUT_INTEGER, int64_t, "long", true);
const struct layout layout_byte = SCALAR(LAYOUT_INTEGER, uint8_t, "byte", false);
const struct layout layout_ushort = SCALAR(LAYOUT_INTEGER, uint16_t, "ushort", false);
const struct layout layout_uint = SCALAR(LAYOUT_INTEGER, uint32_t, "uint", false);
const struct layout layout_ulong = SCALAR(LAYOUT_INTEGER, uint64_t, "ulong", false);
