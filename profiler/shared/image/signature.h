/* The signature blobs of ECMA-335 II.23.2. Nothing allocates and any thread may call. A "type" here
 * is a reader of exactly one encoded type, with the modifiers before it, so its bytes can be copied
 * into another signature of the same module. Malformed input gives false or a failed reader. */
#pragma once

#include "profiler/shared/base/macros.h"
#include "profiler/shared/base/reader.h"
#include "profiler/shared/base/writer.h"

enum {
    SIGNATURE_MAX_DEPTH = 64 /* a type nested more deeply counts as malformed */
};

/* II.23.1.16 */
enum element {
    ELEMENT_VOID = 0x01,
    ELEMENT_BOOLEAN = 0x02,
    ELEMENT_CHAR = 0x03,
    ELEMENT_I1 = 0x04,
    ELEMENT_U1 = 0x05,
    ELEMENT_I2 = 0x06,
    ELEMENT_U2 = 0x07,
    ELEMENT_I4 = 0x08,
    ELEMENT_U4 = 0x09,
    ELEMENT_I8 = 0x0a,
    ELEMENT_U8 = 0x0b,
    ELEMENT_R4 = 0x0c,
    ELEMENT_R8 = 0x0d,
    ELEMENT_STRING = 0x0e,
    ELEMENT_PTR = 0x0f,
    ELEMENT_BYREF = 0x10,
    ELEMENT_VALUETYPE = 0x11,
    ELEMENT_CLASS = 0x12,
    ELEMENT_VAR = 0x13,
    ELEMENT_ARRAY = 0x14,
    ELEMENT_GENERICINST = 0x15,
    ELEMENT_TYPEDBYREF = 0x16,
    ELEMENT_I = 0x18,
    ELEMENT_U = 0x19,
    ELEMENT_FNPTR = 0x1b,
    ELEMENT_OBJECT = 0x1c,
    ELEMENT_SZARRAY = 0x1d,
    ELEMENT_MVAR = 0x1e,
    ELEMENT_CMOD_REQD = 0x1f,
    ELEMENT_CMOD_OPT = 0x20,
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
};

/* The first byte of a signature. */
enum {
    SIGNATURE_DEFAULT = 0x0,
    SIGNATURE_C = 0x1,
    SIGNATURE_VARARG = 0x5,
    SIGNATURE_FIELD = 0x6,
    SIGNATURE_LOCALS = 0x7,
    SIGNATURE_PROPERTY = 0x8,
    SIGNATURE_UNMANAGED = 0x9,
    SIGNATURE_METHOD_SPEC = 0xa,
    SIGNATURE_KIND_MASK = 0xf,
    SIGNATURE_GENERIC = 0x10,
    SIGNATURE_HAS_THIS = 0x20,
    SIGNATURE_EXPLICIT_THIS = 0x40,
};

/* II.23.2.8: a TypeDef, TypeRef or TypeSpec token. */
uint32_t signature_read_token(struct reader *r);
void signature_write_token(struct writer *w, uint32_t token);

/* Consumes one type and returns it. A sentinel before it is consumed and left out. */
struct reader signature_next_type(struct reader *r);

/* `count` types, one after another, all known to be well formed. Take each from `types` with
 * signature_next_type. */
struct type_list {
    uint32_t count;
    struct reader types;
};

struct reader signature_type_at(struct type_list list, uint32_t index);

/* The outermost layer of a type, past its custom modifiers. */
struct signature_type {
    enum element element;
    bool pinned;
    bool value_type;            /* VALUETYPE, or a GENERICINST of one */
    uint32_t token;             /* CLASS, VALUETYPE, GENERICINST */
    uint32_t number;            /* VAR, MVAR: which one. ARRAY: the rank */
    struct reader inner;        /* PTR, BYREF, SZARRAY, ARRAY: a type. FNPTR: a method signature */
    struct type_list arguments; /* GENERICINST */
};

MUST_USE bool signature_decode_type(struct reader type, struct signature_type *out);

/* Just the element of signature_decode_type; 0 if malformed. */
enum element signature_element(struct reader type);
/* The type without its leading custom modifiers and `pinned`. */
struct reader signature_strip(struct reader type);
/* Whether VAR or MVAR occurs anywhere in it. */
bool signature_mentions_generic_param(struct reader type);

struct method_signature {
    uint8_t convention;           /* the first byte, within SIGNATURE_KIND_MASK */
    bool has_this, explicit_this; /* with explicit_this, `this` is the first of `params` */
    uint32_t generic_count;
    struct reader result;
    struct type_list params; /* at a vararg call, those after the sentinel too */
};

/* Of a MethodDef, a MemberRef to a method, a calli or a property. */
MUST_USE bool signature_method(struct reader blob, struct method_signature *out);
MUST_USE bool signature_field(struct reader blob, struct reader *type);
MUST_USE bool signature_locals(struct reader blob, struct type_list *out);
MUST_USE bool signature_method_spec(struct reader blob, struct type_list *out);
