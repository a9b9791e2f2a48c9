/* Has the runtime pass for a later one. RIG_MAJOR is the version that it then gives. RIG_CHANGED is
 * what differs in it: "strings", the name of methods of CoreLib whose code is another, or that of
 * fields which have another name. */
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"
#include "tests/e2e/rigged_profiler/rig.h"

bool real_adopt(void *unknown) REAL(runtime_adopt);
bool rigged_adopt(void *unknown) WRAPS(runtime_adopt);
struct reader real_body(const struct module *module, uint32_t method) REAL(module_method_body);
struct reader rigged_body(const struct module *module, uint32_t method) WRAPS(module_method_body);
const char *real_name(const struct metadata *md, uint32_t token) REAL(metadata_name);
const char *rigged_name(const struct metadata *md, uint32_t token) WRAPS(metadata_name);

enum {
    SLOT_STRING_LAYOUT = 60,
    SLOT_RUNTIME_INFORMATION = 67,
    SLOT_COUNT = 120, /* with those of later interfaces, and the class's own */
};

static uint16_t major_version;

static bool is_changed(const char *what)
{
    const char *changed = getenv("RIG_CHANGED");
    return changed && strcmp(changed, what) == 0;
}

static hresult give_version(struct profiler_info *self, uint16_t *instance, uint32_t *type,
                            uint16_t *major)
{
    (void)self, (void)instance, (void)type;
    *major = major_version;
    return HR_OK;
}

static hresult give_string_layout(struct profiler_info *self, uint32_t *length, uint32_t *units)
{
    (void)self;
    *length = 8;
    *units = 16;
    return HR_OK;
}

bool rigged_adopt(void *unknown)
{
    static void (*slots[SLOT_COUNT])(void);
    if (!real_adopt(unknown))
        return false;
    const char *major = getenv("RIG_MAJOR");
    if (!major)
        return true;
    major_version = (uint16_t)strtol(major, NULL, 10);
    memcpy(slots, runtime_info->vtbl, sizeof slots);
    slots[SLOT_RUNTIME_INFORMATION] = (void (*)(void))give_version;
    if (is_changed("strings"))
        slots[SLOT_STRING_LAYOUT] = (void (*)(void))give_string_layout;
    runtime_info->vtbl = (const void *)slots;
    return true;
}

struct reader rigged_body(const struct module *module, uint32_t method)
{
    /* A tiny header, and: return 1 & 2. */
    static const uint8_t other[] = {4 << 2 | 2, 0x17, 0x18, 0x5f, 0x2a};
    return module == modules_core() && is_changed(metadata_name(module->metadata, method))
               ? reader_of(other, sizeof other)
               : real_body(module, method);
}

const char *rigged_name(const struct metadata *md, uint32_t token)
{
    const char *name = real_name(md, token);
    return token_table(token) == TABLE_FIELD && is_changed(name) ? "renamed" : name;
}
