/* Passes on a COM call without knowing its signature. No method of the profiling interfaces takes a
 * float or more than twelve words, and on Linux the caller removes the arguments. So a call is
 * twelve words, of which those past the last argument are whatever the caller had there. The upper
 * half of a 32-bit argument is not defined either. */
#pragma once

#include "profiler/runtime/com.h"

struct com_call {
    uint32_t slot;
    uintptr_t words[12];
};

#define COM_WORDS                                                                                  \
    uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g,     \
        uintptr_t h, uintptr_t i, uintptr_t j, uintptr_t k, uintptr_t l

typedef hresult com_function(void *self, COM_WORDS);

struct com_proxy {
    com_function *const *vtbl;
};

static inline hresult com_forward(void *object, const struct com_call *call)
{
    const uintptr_t *w = call->words;
    return ((struct com_proxy *)object)
        ->vtbl[call->slot](object, w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9],
                           w[10], w[11]);
}

/* A table of 160 slots, each of which gives its call to `hresult dispatch(const struct com_call *)`
 * in the same file. That leaves room for later versions of the interfaces. */
#define COM_PROXY_TABLE(name)                                                                      \
    COM_EACH_SLOT(COM_THUNK) static com_function *const name[] = {COM_EACH_SLOT(COM_THUNK_NAME)}

#define COM_THUNK(slot)                                                                            \
    static hresult thunk_##slot(void *self, COM_WORDS)                                             \
    {                                                                                              \
        (void)self;                                                                                \
        return dispatch(&(struct com_call){slot, {a, b, c, d, e, f, g, h, i, j, k, l}});           \
    }
#define COM_THUNK_NAME(slot) thunk_##slot,

/* clang-format off */
#define COM_SLOTS_OF(X, n) \
    X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
    X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define COM_EACH_SLOT(X) \
    COM_SLOTS_OF(X, 0x0) COM_SLOTS_OF(X, 0x1) COM_SLOTS_OF(X, 0x2) COM_SLOTS_OF(X, 0x3) \
    COM_SLOTS_OF(X, 0x4) COM_SLOTS_OF(X, 0x5) COM_SLOTS_OF(X, 0x6) COM_SLOTS_OF(X, 0x7) \
    COM_SLOTS_OF(X, 0x8) COM_SLOTS_OF(X, 0x9)
/* clang-format on */
