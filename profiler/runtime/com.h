/* COM as the runtime uses it on Linux: an object starts with a pointer to a table of functions.
 * Its ULONG and BOOL are 32 bits wide, and its WCHAR 16. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef int32_t hresult;

#define HR_OK ((hresult)0)
#define HR_NO_INTERFACE ((hresult)0x80004002)
#define HR_FAIL ((hresult)0x80004005)
#define HR_INVALID_ARGUMENT ((hresult)0x80070057)
#define HR_CLASS_NOT_AVAILABLE ((hresult)0x80040111)

/* There are successes other than HR_OK. */
static inline bool hr_succeeded(hresult result)
{
    return result >= 0;
}

struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
};

static inline bool guid_equal(const struct guid *a, const struct guid *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Declares a method inside a union, where it lands in its slot of the table by construction. An
 * interface then lists only the methods that we use. */
#define COM_METHOD(slot, name, ...)                                                                \
    struct {                                                                                       \
        void *before_##name[slot];                                                                 \
        hresult (*name)(__VA_ARGS__);                                                              \
    }

struct unknown {
    const struct {
        hresult (*QueryInterface)(void *self, const struct guid *iid, void **out);
        uint32_t (*AddRef)(void *self);
        uint32_t (*Release)(void *self);
    } * vtbl;
};

static inline hresult com_query(void *object, const struct guid *iid, void **out)
{
    return ((struct unknown *)object)->vtbl->QueryInterface(object, iid, out);
}

static inline void com_release(void *object)
{
    if (object)
        ((struct unknown *)object)->vtbl->Release(object);
}
