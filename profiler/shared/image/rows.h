/* Whole rows of metadata, and the links between them. As in metadata.h, nothing allocates and any
 * thread may call. A function that fills `out` is false when the token is not a row of its table,
 * and `out` then holds zeros, "" and failed readers. One that returns a token gives 0 for none. */
#pragma once

#include "profiler/shared/image/metadata.h"

/* Modules and assemblies */

/* METADATA_GUID_BYTES, or NULL. */
const uint8_t *metadata_mvid(const struct metadata *md);

struct assembly_row {
    const char *name;
    uint16_t version[4];
    uint32_t flags;
    struct reader public_key; /* in an AssemblyRef, usually just its token */
};

bool metadata_assembly(const struct metadata *md, struct assembly_row *out);
bool metadata_assembly_ref(const struct metadata *md, uint32_t token, struct assembly_row *out);

/* Types */

enum {
    METADATA_MAX_NESTING = 32 /* of types within types; damaged metadata may hold a cycle */
};

struct type_row {
    const char *namespace_name, *name; /* "System.Collections.Generic", "List`1" */
    uint32_t enclosing;                /* for a nested type, a token of the same table */
    uint32_t flags;                    /* TypeDef and ExportedType */
    uint32_t extends;                  /* TypeDef */
    uint32_t scope; /* TypeRef and ExportedType, unless nested: usually an AssemblyRef */
};

/* A TypeDef, TypeRef or ExportedType. */
bool metadata_type(const struct metadata *md, uint32_t token, struct type_row *out);
/* Whether one of those has this name. A nested type's namespace is "". */
bool metadata_type_is(const struct metadata *md, uint32_t token, const char *namespace_name,
                      const char *name);
uint32_t metadata_enclosing_type(const struct metadata *md, uint32_t token);
/* For a TypeSpec such as List<int>, the TypeDef or TypeRef of List<T>, and 0 for an array or the
 * like. Any other token is returned as it is. */
uint32_t metadata_generic_definition(const struct metadata *md, uint32_t token);

/* Searches TABLE_TYPE_DEF, TABLE_TYPE_REF or TABLE_EXPORTED_TYPE from end to end.
 * `enclosing` is 0 for a type that is not nested. */
uint32_t metadata_find_type(const struct metadata *md, enum table table, uint32_t enclosing,
                            const char *namespace_name, const char *name);
/* The same, for the type that `token` names in the metadata `from`, nested or not. */
uint32_t metadata_find_same_type(const struct metadata *md, enum table table,
                                 const struct metadata *from, uint32_t token);
/* The TypeDef with a name as reflection spells it: "Shop.Checkout+<Pay>d__3". */
uint32_t metadata_find_reflected_type(const struct metadata *md, const char *name, size_t length);

struct token_range metadata_fields(const struct metadata *md, uint32_t type);
struct token_range metadata_methods(const struct metadata *md, uint32_t type);
struct token_range metadata_properties(const struct metadata *md, uint32_t type);
/* Rows to read with COL_INTERFACE_IMPL_INTERFACE. */
struct token_range metadata_interface_impls(const struct metadata *md, uint32_t type);
/* Rows to read with COL_METHOD_IMPL_BODY and COL_METHOD_IMPL_DECLARATION. */
struct token_range metadata_method_impls(const struct metadata *md, uint32_t type);

/* Members */

/* The TypeDef of a MethodDef or Field; the parent of a MemberRef. */
uint32_t metadata_owner(const struct metadata *md, uint32_t member);
/* Of a type, MethodDef, Field, MemberRef, Param, Property, GenericParam or AssemblyRef. */
const char *metadata_name(const struct metadata *md, uint32_t token);
/* Of a MethodDef, Field, MemberRef, Property, StandAloneSig, TypeSpec or MethodSpec. */
struct reader metadata_signature(const struct metadata *md, uint32_t token);
/* The first with this name that `type` itself declares. */
uint32_t metadata_find_method(const struct metadata *md, uint32_t type, const char *name);
uint32_t metadata_find_field(const struct metadata *md, uint32_t type, const char *name);

struct method_row {
    const char *name;
    uint32_t rva; /* 0 if it has no body */
    uint16_t flags, impl_flags;
    struct reader signature;
    struct token_range params; /* a parameter may lack a row: see parameters.h */
};

bool metadata_method(const struct metadata *md, uint32_t token, struct method_row *out);

struct field_row {
    const char *name;
    uint16_t flags;
    struct reader signature;
};

bool metadata_field(const struct metadata *md, uint32_t token, struct field_row *out);

struct param_row {
    const char *name;
    uint16_t flags;
    uint16_t sequence; /* 0 is the result, 1 the first parameter */
};

bool metadata_param(const struct metadata *md, uint32_t token, struct param_row *out);

struct member_ref_row {
    const char *name;
    uint32_t parent;
    struct reader signature;
};

bool metadata_member_ref(const struct metadata *md, uint32_t token, struct member_ref_row *out);

struct method_spec_row {
    uint32_t method; /* a MethodDef or MemberRef */
    struct reader instantiation;
};

bool metadata_method_spec(const struct metadata *md, uint32_t token, struct method_spec_row *out);

struct property_row {
    const char *name;
    struct reader signature;
    uint32_t getter, setter;
};

bool metadata_property(const struct metadata *md, uint32_t token, struct property_row *out);

/* Generic parameters. A nested type repeats those of the types around it, first. */

/* Of a TypeDef or MethodDef, in order. */
struct token_range metadata_generic_params(const struct metadata *md, uint32_t owner);

/* Constants and attributes */

struct constant_row {
    uint8_t element; /* enum element, in signature.h */
    struct reader value;
};

/* Of a Field, Param or Property. False if it has none. */
bool metadata_constant(const struct metadata *md, uint32_t parent, struct constant_row *out);

#define COMPILER_SERVICES "System.Runtime.CompilerServices"

/* Whether `parent` carries the attribute. `arguments`, which may be NULL, gets its value after the
 * two-byte prolog (II.23.3). */
bool metadata_find_attribute(const struct metadata *md, uint32_t parent, const char *namespace_name,
                             const char *name, struct reader *arguments);
/* Whether the assembly's DebuggableAttribute turns optimizations off. */
bool metadata_is_debug_build(const struct metadata *md);
