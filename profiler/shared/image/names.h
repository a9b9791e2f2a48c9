/* Types and methods as C# spells them. Each function appends valid UTF-8 with no final zero, and
 * writes "?" for what is malformed. Any thread may call that source_name.h allows. */
#pragma once

#include "profiler/shared/image/rows.h"
#include "profiler/shared/image/signature.h"
#include "profiler/shared/image/source_name.h"

enum name_style {
    NAME_SHORT, /* List<Order>, Outer.Inner, int? */
    NAME_FULL,  /* System.Collections.Generic.List<Shop.Order>, Shop.Outer.Inner, int? */
};

/* Text from metadata, with whatever is not UTF-8 replaced. */
void names_text(struct writer *out, const char *text, size_t length);

/* "int" for ELEMENT_I4 and so on; NULL if the element is not a whole type. */
const char *names_keyword(enum element element);
/* "int" for "Int32" and so on, for the types of the namespace System; NULL if C# has none. */
const char *names_keyword_of_type(const char *name, size_t length);

/* A TypeDef, TypeRef or TypeSpec. A generic TypeDef shows its parameters: List<T>. */
void names_type_token(struct writer *out, const struct metadata *md, uint32_t token,
                      enum name_style style);

/* A generic TypeDef or TypeRef with arguments that the caller has spelled, perhaps from other
 * modules. Those of the enclosing types come first. */
void names_type_instance(struct writer *out, const struct metadata *md, uint32_t token,
                         const char *const *arguments, uint32_t argument_count,
                         enum name_style style);

/* A type from a signature. `context` is the MethodDef or TypeDef that names its generic
 * parameters, or 0. */
void names_type(struct writer *out, const struct metadata *md, struct reader type, uint32_t context,
                enum name_style style);

/* A MethodDef under its name in the source, with no generic parameters:
 *   Shop.Checkout.Total            also for the MoveNext of its state machine
 *   Program.Main                   top-level code
 *   Program.Main.lambda-2          a lambda; the number holds for one build
 *   Shop.Checkout.Total.Round      a local function, under the method that holds it
 *   Shop.Order..ctor, Shop.Order.get_Total
 *   Shop.Order.Dispose             also when it implements IDisposable explicitly */
void names_method(struct writer *out, const struct metadata *md, uint32_t method);

/* The first half of that name: "Shop.Checkout". */
void names_type_path(struct writer *out, const struct metadata *md, uint32_t token);

/* The last part of a method's name, and the parameters: `Total(Order order, ref int count)`,
 * `Find<T>(T key)`. A state machine's MoveNext gives that of its source method. */
void names_signature(struct writer *out, const struct metadata *md, uint32_t method);
