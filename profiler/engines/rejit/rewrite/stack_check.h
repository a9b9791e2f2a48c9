/* The IL of a method that is compiled again but has no probe. It is its own, after this:
 *
 *     if (check() != 0)
 *         try { } finally { wait(); }
 *
 * `check` is called with SuppressGCTransition, and `wait` as an ordinary unmanaged function. It
 * adds no local, so the JIT can still make tail calls and loops of the method's own calls. */
#pragma once

#include "profiler/engines/rejit/rewrite/assembler.h"

struct stack_check_request {
    const struct metadata *metadata;
    uint32_t method;
    struct reader body;
    struct token_source *tokens;
    const struct stack_check *functions;
};

/* Just those first instructions. */
void stack_check_emit(const struct stack_check *functions, struct assembler *code,
                      struct added_rows *added);

MUST_USE bool stack_check_rewrite(const struct stack_check_request *request, struct rewritten *out,
                                  struct error *err);
