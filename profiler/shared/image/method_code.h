/* A method's instructions, through the `bodies` of its metadata, and what their tokens stand for.
 * Any thread that may use those bodies may call. */
#pragma once

#include "profiler/shared/image/il.h"
#include "profiler/shared/image/rows.h"

#define FSHARP_LIBRARY "FSharp.Core"

/* Without the exception clauses. It has no instruction if there is no IL or it cannot be read.
 * The caller frees it with il_free. */
struct il_body method_code_read(const struct metadata *md, uint32_t method);

/* The MethodDef or MemberRef that a call, callvirt or newobj names, without the method's own type
 * arguments. 0 for any other instruction. */
uint32_t method_code_callee(const struct metadata *md, const struct il_instruction *instruction);

/* The TypeDef or TypeRef that declares a method or field, without its type arguments. */
uint32_t method_code_owner(const struct metadata *md, uint32_t member);

/* Whether a MemberRef names a member of .NET's base library, or of F#'s. */
bool method_code_is_in_library(const struct metadata *md, uint32_t member);

/* The Field that a Field or MemberRef token stands for; 0 if another module defines it. */
uint32_t method_code_field(const struct metadata *md, uint32_t token);

/* The TypeDef or TypeRef of a class or struct in a signature, or of the one that a byref points to.
 * 0 for any other type. */
uint32_t method_code_type(struct reader type);
/* The same for the type of a Field, or of a MemberRef to one. */
uint32_t method_code_field_type(const struct metadata *md, uint32_t field);

/* Whether the method returns, with no other work, what the instruction before `at` has left on the
 * stack. An unoptimized build may first pass it through a local. */
bool method_code_returns_at(const struct il_body *code, uint32_t at);
