#include "profiler/stacks/lock_waits.h"

#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/clr_private.h"
#include "profiler/runtime/internals/debugger_table.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/image/rows.h"
#include "profiler/stacks/thread_names.h"

#define WORD sizeof(uintptr_t)
#define NO_TIMEOUT UINT32_MAX

enum {
    FIRST_WITH_LOCK = 9,
    FIRST_WITH_MANAGED_MONITOR = 11,
    MAX_FIELDS = 64,
    THREAD_WORDS = 320,
    NEAR_WORDS = 256, /* of a stack, on each side of the note */
    SYNC_BLOCK_WORDS = 8,
    KNOWN_LOCKS = 64,
    MAX_SEARCHES = 32, /* for a lock's object in one pause, each of up to half a millisecond */
};

struct core_type {
    class_id id;
    uint32_t token;
};

static uintptr_t domain;
static struct core_type lock_type, note_type, thread_type;
static uint32_t first_note_field, owner_offset, managed_id_offset;
static bool has_lock_types;
static size_t native_note_word; /* in a Thread; 0 until a wait has shown it */

static struct known_lock {
    uintptr_t lock;
    class_id type;
} known_locks[KNOWN_LOCKS];
static uint32_t searches_left;

static struct core_type find_type(const char *name, const char *method)
{
    const struct module *core = modules_core();
    struct core_type type = {
        .token = metadata_find_type(core->metadata, TABLE_TYPE_DEF, 0, "System.Threading", name)};
    type.id = thread_names_class_of(metadata_find_method(core->metadata, type.token, method));
    return type;
}

static uint32_t offset_of(struct core_type type, const char *name)
{
    struct field_offset fields[MAX_FIELDS];
    uint32_t count = 0, size,
             token = metadata_find_field(modules_core()->metadata, type.token, name);
    if (!type.id ||
        !hr_succeeded(RUNTIME_CALL(GetClassLayout, type.id, fields, MAX_FIELDS, &count, &size)))
        return 0;
    for (uint32_t i = 0; i < MIN_OF(count, MAX_FIELDS); i++)
        if (fields[i].field_token == token)
            return fields[i].offset;
    return 0;
}

static bool prove(void)
{
    debugger_table_prepare();
    domain = runtime_domain();
    if (self_checks_major_version() < FIRST_WITH_LOCK)
        return domain;
    thread_type = find_type("Thread", "get_Name");
    lock_type = find_type("Lock", "Enter");
    note_type = find_type("ThreadBlockingInfo", "Push");
    first_note_field = metadata_find_field(modules_core()->metadata, note_type.token, "t_first");
    owner_offset = offset_of(lock_type, "_owningThreadId");
    managed_id_offset = offset_of(thread_type, "_managedThreadId");
    /* These types are loaded only once some thread has had to wait for a Lock. */
    has_lock_types = note_type.id && lock_type.id;
    return domain && first_note_field && (owner_offset || !lock_type.id) &&
           (managed_id_offset || !has_lock_types);
}

bool lock_waits_prepare(void)
{
    static bool is_proved;
    memset(known_locks, 0, sizeof known_locks);
    searches_left = MAX_SEARCHES;
    if (!is_proved || !has_lock_types)
        is_proved = modules_core() && self_checks_pass(ASSUMED_LOCKS) && prove();
    return is_proved;
}

/* A native lock is the start of its sync block, and a managed one is behind a handle there. */
static bool is_block_of(uintptr_t block, uintptr_t lock)
{
    for (size_t i = 0; block && block != lock && i < SYNC_BLOCK_WORDS; i++)
        if (peek_word(peek_word(block + i * WORD)) == lock)
            return true;
    return block == lock;
}

/* The frames around the note have the object, which the thread will need in order to leave it. */
static class_id find_locked_type(uintptr_t lock, uintptr_t note)
{
    struct known_lock *known = &known_locks[lock / WORD % (KNOWN_LOCKS - 1)];
    if (known->lock == lock || searches_left == 0)
        return known->lock == lock ? known->type : 0;
    searches_left--;
    *known = (struct known_lock){.lock = lock};
    for (size_t i = 0; i < 2 * NEAR_WORDS && !known->type; i++) {
        uintptr_t word = peek_word(i % 2 ? note - (i + 1) / 2 * WORD : note + i / 2 * WORD);
        if (is_block_of(debugger_table_sync_block(word), lock))
            known->type = peek_word(word);
    }
    return known->type;
}

static bool read_native_note(uintptr_t address, struct native_wait_note *note)
{
    return address % WORD == 0 && peek(address, note, sizeof *note) && note->domain == domain &&
           note->kind <= NATIVE_WAIT_FOR_PULSE && note->lock;
}

/* A Thread has the bounds of its stack side by side, and few other pointers into that. */
static uintptr_t find_native_note(runtime_thread_id thread, struct native_wait_note *note)
{
    enum {
        MOST_STACK_BYTES = 1 << 30,
        LEAST_STACK_BYTES = 1 << 15
    };
    uintptr_t words[THREAD_WORDS], low = 0, high = 0;
    if (native_note_word) {
        uintptr_t address = ((const uintptr_t *)thread)[native_note_word];
        return address && read_native_note(address, note) ? address : 0;
    }
    if (!peek(thread, words, sizeof words))
        return 0;
    for (size_t i = 1; i < THREAD_WORDS && !low; i++) {
        uintptr_t size = words[i - 1] - words[i];
        if (size >= LEAST_STACK_BYTES && size <= MOST_STACK_BYTES && words[i] > UINT32_MAX &&
            words[i] % LOWEST_ADDRESS == 0) {
            high = words[i - 1];
            low = words[i];
        }
    }
    for (size_t i = 1; i < THREAD_WORDS; i++) {
        if (words[i] > low && words[i] < high && read_native_note(words[i], note)) {
            native_note_word = i;
            return words[i];
        }
    }
    return 0;
}

static struct lock_wait native_wait(runtime_thread_id thread)
{
    struct native_wait_note note;
    struct native_lock lock;
    uintptr_t address = find_native_note(thread, &note);
    if (!address || note.kind == NATIVE_WAIT_FOR_PULSE || !peek(note.lock, &lock, sizeof lock))
        return (struct lock_wait){0};
    return (struct lock_wait){true, note.timeout_ms != NO_TIMEOUT,
                              .owner =
                                  lock.state & NATIVE_LOCK_IS_HELD ? (uint32_t)lock.owner_os_id : 0,
                              .type = find_locked_type(note.lock, address)};
}

static struct lock_wait managed_wait(runtime_thread_id thread, bool serves_monitors)
{
    struct managed_wait_note note;
    uintptr_t first = 0;
    if (!hr_succeeded(RUNTIME_CALL(GetThreadStaticAddress2, note_type.id, first_note_field, domain,
                                   thread, &first)) ||
        !first || !*(const uintptr_t *)first ||
        !peek(*(const uintptr_t *)first, &note, sizeof note))
        return (struct lock_wait){0};
    uintptr_t lock = peek_word(note.lock_place);
    uint32_t owner;
    if (peek_word(lock) != lock_type.id || !peek(lock + owner_offset, &owner, sizeof owner))
        return (struct lock_wait){0};
    bool has_searched = searches_left > 0;
    class_id type = serves_monitors ? find_locked_type(lock, *(const uintptr_t *)first) : 0;
    return (struct lock_wait){true, note.timeout_ms != NO_TIMEOUT, serves_monitors, owner,
                              type || (serves_monitors && !has_searched) ? type : lock_type.id};
}

struct lock_wait lock_waits_of(runtime_thread_id thread)
{
    int version = self_checks_major_version();
    struct lock_wait wait = {0};
    if (has_lock_types)
        wait = managed_wait(thread, version >= FIRST_WITH_MANAGED_MONITOR);
    return wait.is_waiting || version >= FIRST_WITH_MANAGED_MONITOR ? wait : native_wait(thread);
}

uint32_t lock_waits_managed_id(runtime_thread_id thread)
{
    const uint8_t *managed = managed_id_offset ? thread_names_managed(thread) : NULL;
    return managed ? *(const uint32_t *)(managed + managed_id_offset) : 0;
}
