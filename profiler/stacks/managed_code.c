#include "profiler/stacks/managed_code.h"

#include "profiler/runtime/load_mode.h"
#include "profiler/runtime/runtime.h"
#include "profiler/runtime/vendor_methods.h"
#include "profiler/stacks/calls.h"
#include "profiler/stacks/dynamic_methods.h"
#include "profiler/stacks/frames.h"
#include "profiler/stacks/method_frames.h"

enum {
    MAX_VERSIONS = 256, /* each loop of a method can have an OSR version */
    MAX_RANGES = 2,     /* hot and cold */
    /* Special IL offsets, for the prolog, the epilog and code that stands for no IL, start here. */
    FIRST_SPECIAL_OFFSET = 0x7fffffff,
};

struct version {
    uintptr_t entry_point;
    struct code_range range; /* the one that holds the address */
    uint32_t bytes_before;   /* in earlier ranges */
};

static struct writer map_storage;

void managed_code_stop(void)
{
    writer_free(&map_storage);
}

struct addresses managed_code_versions(function_id function, uintptr_t rejit_id)
{
    static uint64_t starts[MAX_VERSIONS];
    uint32_t count = 0;
    hresult result =
        RUNTIME_CALL(GetNativeCodeStartAddresses, function, rejit_id, MAX_VERSIONS, &count, starts);
    return (struct addresses){starts, hr_succeeded(result) ? MIN_OF(count, MAX_VERSIONS) : 0};
}

static bool version_holds(uintptr_t entry_point, uintptr_t address, struct version *out)
{
    struct code_range ranges[MAX_RANGES];
    uint32_t count = 0, bytes_before = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetCodeInfo4, entry_point, MAX_RANGES, &count, ranges)))
        return false;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_RANGES); i++) {
        if (address - ranges[i].start < ranges[i].size) {
            *out = (struct version){entry_point, ranges[i], bytes_before};
            return true;
        }
        bytes_before += (uint32_t)ranges[i].size;
    }
    return false;
}

static bool find_version(function_id function, uintptr_t rejit_id, uintptr_t address,
                         struct version *out)
{
    struct addresses versions = managed_code_versions(function, rejit_id);
    for (size_t i = 0; i < versions.count; i++)
        if (version_holds(versions.at[i], address, out))
            return true;
    return false;
}

/* The nearest entry at or before the address that has an IL offset, as in .NET's own traces. */
static uint32_t il_offset_at(const struct version *version, uintptr_t address)
{
    uint32_t count = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetILToNativeMapping3, version->entry_point, 0, &count, NULL)) ||
        count == 0)
        return FRAME_NO_OFFSET;
    writer_rewind(&map_storage, 0);
    uint32_t room = count;
    struct native_map_entry *map = (void *)writer_extend(&map_storage, room * sizeof *map);
    if (!map ||
        !hr_succeeded(RUNTIME_CALL(GetILToNativeMapping3, version->entry_point, room, &count, map)))
        return FRAME_NO_OFFSET;

    uint32_t native_offset = version->bytes_before + (uint32_t)(address - version->range.start);
    struct native_map_entry nearest = {0};
    for (const struct native_map_entry *entry = map; entry < map + MIN_OF(count, room); entry++)
        if (entry->il_offset < FIRST_SPECIAL_OFFSET && entry->native_start <= native_offset &&
            entry->native_start >= nearest.native_start)
            nearest = *entry;
    return nearest.il_offset;
}

/* The runtime's walk gives return addresses, but also the addresses of faults and interruptions. */
static uintptr_t instruction_at(uint64_t address, const struct version *version)
{
    uintptr_t plain = address & ~ADDRESS_MARKS;
    uintptr_t bytes_before = plain - version->range.start;
    bool is_exact =
        address & ADDRESS_EXACT ||
        (bytes_before < version->range.size && !follows_call((const uint8_t *)plain, bytes_before));
    return is_exact ? plain : plain - 1;
}

static void set_code(struct place *place, enum place_kind kind, const struct version *version)
{
    place->kind = kind;
    place->code_start = version->range.start;
    place->code_size = (uint32_t)version->range.size;
}

static void place_dynamic(function_id function, uintptr_t address, struct place *place)
{
    struct version version;
    if (!dynamic_methods_are_intact() || !find_version(function, 0, address, &version))
        return;
    set_code(place, PLACE_DYNAMIC, &version);
    place->frame_id = method_frames_dynamic(function);
}

/* APM agents rewrite IL without saying where its instructions came from, which would give wrong
 * lines. An observer cannot tell whether the other profiler has said so. */
static bool has_original_offsets(function_id function, uintptr_t rejit_id)
{
    struct method_def method;
    class_id owner;
    if (load_mode == PROFILER_OBSERVER)
        return rejit_id == 0;
    return !chained.library[0] || (hr_succeeded(RUNTIME_CALL(GetFunctionInfo, function, &owner,
                                                             &method.module, &method.token)) &&
                                   !vendor_methods_lacks_map(method, rejit_id != 0));
}

void managed_code_place(uint64_t address, struct place *place)
{
    /* A call may be a method's last instruction, and its return address the next one's first. */
    uintptr_t inside = (address & ~ADDRESS_MARKS) - !(address & ADDRESS_EXACT);
    function_id function = 0;
    uintptr_t rejit_id = 0;
    int32_t is_dynamic = false;
    dynamic_methods_hold();
    bool found = hr_succeeded(RUNTIME_CALL(GetFunctionFromIP3, inside, &function, &rejit_id)) &&
                 function && hr_succeeded(RUNTIME_CALL(IsFunctionDynamic, function, &is_dynamic));
    if (found && is_dynamic)
        place_dynamic(function, inside, place);
    dynamic_methods_release();
    if (!found || is_dynamic)
        return;

    /* For an address that is not code, the runtime names the method before it. Its own walk never
     * gives such an address, but has precompiled P/Invoke stubs, which have no version. */
    struct version version = {0};
    bool has_version = find_version(function, rejit_id, inside, &version);
    if (!has_version && address & ADDRESS_UNCHECKED)
        return;
    set_code(place, PLACE_MANAGED, &version);
    place->frame_id = method_frames_managed(
        function, has_version && has_original_offsets(function, rejit_id)
                      ? il_offset_at(&version, instruction_at(address, &version))
                      : FRAME_NO_OFFSET);
}
