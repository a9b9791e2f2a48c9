/* What we rely on in the runtime's own structures, on 64-bit .NET 8 to 11. The private fields
 * of managed types are not here: the views find those by name. The sources are object.h,
 * methodtable.h, class.h, ceeload.h, typehandle.h and clrex.h in dotnet/runtime's src/coreclr/vm.
 */
#pragma once

#include <stdint.h>

enum {
    /* An object starts with its MethodTable, which is also its ClassID. Eight bytes of header lie
     * before that, and count towards its base size. */
    OBJECT_FIELDS_OFFSET = 8,
    OBJECT_OVERHEAD_BYTES = 16,
    OBJECT_ALIGNMENT = 8,

    /* From the first field. A string and an array both start with a u32 length. An array's elements
     * start where its base size ends. */
    STRING_UNITS_OFFSET = 4,
    ARRAY_ELEMENTS_OFFSET = 16, /* from the start of a one-dimensional array */

    METHOD_TABLE_COMPONENT_SIZE_OFFSET = 0, /* u16, in an array's */
    METHOD_TABLE_BASE_SIZE_OFFSET = 4,      /* u32 */
    METHOD_TABLE_PARENT_OFFSET = 16,
    METHOD_TABLE_CLASS_OFFSET = 40, /* the EEClass or, if tagged, the canonical MethodTable */
    METHOD_TABLE_CLASS_TAG_MASK = 3,
    EE_CLASS_METHOD_TABLE_OFFSET = 16,

    /* A MethodDesc starts with a u16, whose low bits are those of its row in the metadata. Only
     * the agent uses them, and only if the method's own type has such a row. */
    METHOD_DESC_ROW_MASK = 0xfff,

    /* A Module maps each AssemblyRef's row number to the Module that it was bound to. */
    MODULE_BOUND_ASSEMBLIES_OFFSET = 48,
    MODULE_BOUND_ASSEMBLY_COUNT_OFFSET = 56, /* u32 */

    /* Set in the handle of a pointer, byref or generic parameter, which has no MethodTable. */
    TYPE_HANDLE_DESCRIPTOR_TAG = 2,

    /* Bits of Task.m_stateFlags. */
    TASK_STATE_FAULTED = 0x200000,
    TASK_STATE_CANCELED = 0x400000,
    TASK_STATE_RAN_TO_COMPLETION = 0x1000000,

    /* In an entry of a Dictionary or HashSet, a `next` below this marks a removed one. */
    HASH_ENTRY_LAST_IN_CHAIN = -1,

    /* Exception._stackTrace is an array of bytes or, from .NET 9 on, may be an object[] that starts
     * with one. Its header starts with a u32 count of the struct trace_entry that follow. */
    TRACE_HEADER_BYTES = 16,

    /* The top bit of Memory<T>._index says that the array is pinned. */
    MEMORY_INDEX_MASK = 0x7fffffff,
};

/* In the u32 that a MethodTable starts with: its low half is the size of an element. */
#define METHOD_TABLE_HAS_COMPONENTS UINT32_C(0x80000000)

/* In the same u32. With the first, a description of where its objects have references lies before
 * the MethodTable: see CGCDesc in gc/gcdesc.h. */
#define METHOD_TABLE_HAS_REFERENCES UINT32_C(0x01000000)
#define METHOD_TABLE_IS_COLLECTIBLE(major)                                                         \
    ((major) < 9 ? UINT32_C(0x10000000) : UINT32_C(0x00200000))

/* From .NET 9 on, a Thread points to this. See vm/threadstatics.h. */
struct thread_local_data {
    uint32_t count, collectible_count;
    uintptr_t statics; /* an object[] */
    uintptr_t collectible_statics, thread;
};

/* DebugBlockingItem, up to .NET 10. */
struct native_wait_note {
    uintptr_t lock, domain;
    uint32_t kind, timeout_ms;
};

/* AwareLock. */
struct native_lock {
    uint32_t state, recursion;
    uint64_t owner, owner_os_id;
};

enum {
    NATIVE_WAIT_FOR_PULSE = 1,
    NATIVE_LOCK_IS_HELD = 1,
};

/* ThreadBlockingInfo, from .NET 9 on. */
struct managed_wait_note {
    uintptr_t lock_place; /* of a reference to what is waited for */
    uint32_t kind, timeout_ms;
};

/* A frame that an exception has passed, innermost first. */
struct trace_entry {
    uintptr_t address; /* inside the call or the faulting instruction */
    uintptr_t stack_pointer, function;
    uint32_t flags;
};
