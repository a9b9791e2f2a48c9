#include "profiler/stacks/thread_names.h"

#include "profiler/os/proc_files.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"

#include <stdatomic.h>
#include <stdio.h>

enum {
    MAX_FIELDS = 64,
    SEARCHED_BYTES = 1024,
    SEARCHED_THREADS = 64,
    LATE_TRIES = 8,
};

/* These never change once `is_known` is set. */
static class_id thread_class;
static uint32_t name_offset, runtime_thread_offset; /* in the managed Thread */
static uint32_t handle_offset; /* in the runtime's, of a handle to the managed one */
static _Atomic bool is_known;
/* In a small app no thread may have had its managed object yet. A search is slow, so few are made.
 */
static _Atomic int32_t late_tries_left;

class_id thread_names_class_of(uint32_t core_method)
{
    function_id function = 0;
    runtime_module_id module;
    class_id owner = 0;
    return core_method &&
                   hr_succeeded(RUNTIME_CALL(GetFunctionFromToken, modules_core()->runtime_id,
                                             core_method, &function)) &&
                   hr_succeeded(
                       RUNTIME_CALL(GetFunctionInfo, function, &owner, &module, &core_method))
               ? owner
               : 0;
}

static bool find_fields(const struct module *core)
{
    const struct metadata *md = core->metadata;
    uint32_t type = metadata_find_type(md, TABLE_TYPE_DEF, 0, "System.Threading", "Thread");
    struct field_offset fields[MAX_FIELDS];
    uint32_t count = 0, size;
    thread_class = thread_names_class_of(metadata_find_method(md, type, "get_Name"));
    if (!thread_class || !hr_succeeded(RUNTIME_CALL(GetClassLayout, thread_class, fields,
                                                    MAX_FIELDS, &count, &size)))
        return false;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_FIELDS); i++) {
        const char *name = metadata_name(md, fields[i].field_token);
        if (strcmp(name, "_name") == 0)
            name_offset = fields[i].offset;
        if (strcmp(name, "_DONT_USE_InternalThread") == 0)
            runtime_thread_offset = fields[i].offset;
    }
    return name_offset && runtime_thread_offset;
}

/* The offset differs between versions, so it is found by its meaning: a weak handle and a strong
 * one, side by side, to a Thread object that points back. The thread may end meanwhile. */
static bool find_handle(runtime_thread_id thread)
{
    for (uint32_t offset = 0; offset < SEARCHED_BYTES; offset += sizeof(uintptr_t)) {
        uintptr_t object = peek_word(peek_word(thread + offset));
        if (object && peek_word(object) == thread_class &&
            peek_word(object + runtime_thread_offset) == thread &&
            peek_word(peek_word(thread + offset + sizeof(uintptr_t))) == object) {
            handle_offset = offset;
            return true;
        }
    }
    return false;
}

/* Returns whether it has looked at every thread. */
static bool search_threads(void)
{
    struct thread_enum *all = NULL;
    if (!hr_succeeded(RUNTIME_CALL(EnumThreads, &all)))
        return false;
    runtime_thread_id threads[SEARCHED_THREADS];
    uint32_t count = 0;
    all->vtbl->Next(all, SEARCHED_THREADS, threads, &count);
    com_release(all);
    for (uint32_t i = 0; i < count && !is_known; i++)
        if (find_handle(threads[i]))
            is_known = true;
    return count < SEARCHED_THREADS;
}

bool thread_names_prepare(void)
{
    const struct module *core = modules_core();
    if (is_known || !core || !self_checks_pass(ASSUMED_OBJECTS) || !find_fields(core))
        return is_known;
    bool has_seen_all = search_threads();
    late_tries_left = LATE_TRIES;
    /* Where the search is known to work, no thread has a managed object, and so none has a name. */
    return is_known || (has_seen_all && self_checks_version_is_tested());
}

const uint8_t *thread_names_managed(runtime_thread_id thread)
{
    if (!is_known && late_tries_left > 0 && late_tries_left-- > 0 && find_handle(thread))
        is_known = true;
    const uint8_t *const *handle =
        is_known ? *(const uint8_t *const *const *)(thread + handle_offset) : NULL;
    return handle ? *handle : NULL;
}

size_t thread_names_copy(runtime_thread_id thread, uint16_t units[THREAD_NAME_MAX_UNITS])
{
    const uint8_t *object = thread_names_managed(thread);
    const uint8_t *name = object ? *(const uint8_t *const volatile *)(object + name_offset) : NULL;
    if (!name)
        return 0;
    uint32_t length;
    memcpy(&length, name + OBJECT_FIELDS_OFFSET, sizeof length);
    length = MIN_OF(length, THREAD_NAME_MAX_UNITS);
    memcpy(units, name + OBJECT_FIELDS_OFFSET + STRING_UNITS_OFFSET, length * sizeof *units);
    return length;
}

void thread_names_of_os_thread(uint32_t os_id, char name[THREAD_OS_NAME_BYTES])
{
    char path[sizeof "/proc/self/task/4294967295/comm"];
    snprintf(path, sizeof path, "/proc/self/task/%u/comm", os_id);
    proc_files_first_line(path, name, THREAD_OS_NAME_BYTES);
}
