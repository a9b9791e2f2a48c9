#include "profiler/engines/rejit/coverage/generated.h"

#include "profiler/engines/rejit/coverage/compilations.h"
#include "profiler/engines/rejit/coverage/heap_search.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/internals/object_model.h"
#include "profiler/runtime/modules.h"
#include "profiler/runtime/runtime.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    BUCKET_COUNT = 256,
    MAX_KEPT = 8192,
    HANDLE_STRONG = 2,
    /* How long one with no code is taken to be in a compilation whose beginning we did not see. */
    COMPILE_WAIT_MS = 50,
};

static struct generated *buckets[BUCKET_COUNT];
static size_t kept_count;
static uint32_t search_number, reset_number;

static struct generated **bucket_of(function_id function)
{
    return &buckets[function / sizeof function % BUCKET_COUNT];
}

static struct generated *find(function_id function)
{
    struct generated *generated = *bucket_of(function);
    while (generated && generated->method.function != function)
        generated = generated->next;
    return generated;
}

static enum obstacle keep(const struct dynamic_method *method, uintptr_t resolver)
{
    if (kept_count == MAX_KEPT)
        return OBSTACLE_TOO_MANY;
    struct generated *generated = calloc(1, sizeof *generated);
    if (!generated || !hr_succeeded(RUNTIME_CALL(CreateHandle, (const void *)resolver,
                                                 HANDLE_STRONG, &generated->resolver))) {
        free(generated);
        return OBSTACLE_NO_RESOURCES;
    }
    generated->method = *method;
    generated->next = *bucket_of(method->function);
    *bucket_of(method->function) = generated;
    kept_count++;
    return OBSTACLE_NONE;
}

static bool is_old(const struct generated *generated, uintptr_t code)
{
    for (uint32_t i = 0; i < generated->old_count; i++)
        if (generated->old_codes[i].start == code)
            return true;
    return false;
}

static bool note_old(struct generated *generated, uintptr_t code)
{
    if (is_old(generated, code))
        return true;
    struct code_range *codes =
        realloc(generated->old_codes, (generated->old_count + 1) * sizeof *codes);
    if (!codes)
        return false;
    generated->old_codes = codes;
    codes[generated->old_count++] = (struct code_range){.start = code};
    return true;
}

/* The target goes first, so that a thread in the runtime never takes a code of zero for an entry.
 */
static enum obstacle take_code(struct generated *generated, uintptr_t code)
{
    if (!note_old(generated, code))
        return OBSTACLE_NO_RESOURCES;
    compilations_expect(generated->method.function);
    *generated->method.target = generated->method.compile_entry;
    *generated->method.code = 0;
    return OBSTACLE_NONE;
}

static void attach(struct copy *copy, struct generated *generated)
{
    copy->generated = generated;
    if (generated->search_number != search_number)
        generated->has_caller = false;
    generated->search_number = search_number;
    generated->reset_number = reset_number;
}

/* In a pause. OBSTACLE_NOT_RESET asks for another try. */
static enum obstacle reset(struct copy *copy, bool is_patient)
{
    struct generated *generated = find(copy->function);
    struct dynamic_method method;
    if (generated && generated->reset_number == reset_number) {
        copy->generated = generated;
        return OBSTACLE_NONE;
    }
    if (!dynamic_method_locate(copy->function, &method))
        return OBSTACLE_UNKNOWN_STUB;
    uintptr_t resolver = dynamic_method_managed_resolver(&method);
    if (!resolver)
        return OBSTACLE_NONE;

    uintptr_t code = *method.code, target = *method.target;
    if (code == 0 && target == method.compile_entry) {
        if (!compilations_is_expected(copy->function) &&
            (is_patient || (generated && compilations_is_running(copy->function))))
            return OBSTACLE_NOT_RESET;
        if (generated)
            attach(copy, generated);
        return OBSTACLE_NONE;
    }
    if (code != target)
        return OBSTACLE_NOT_RESET;
    enum obstacle obstacle = generated ? OBSTACLE_NONE : keep(&method, resolver);
    if (obstacle != OBSTACLE_NONE)
        return obstacle;
    attach(copy, find(copy->function));
    return take_code(copy->generated, code);
}

/* True if some must be tried again. */
static bool reset_waiting(struct copies copies, bool is_patient, const struct budget *budget)
{
    bool is_paused = false, some_wait = false;
    for (struct copy *copy = copies.at; copy < copies.at + copies.count; copy++) {
        if (copy->obstacle != OBSTACLE_NOT_RESET)
            continue;
        if (!is_paused && !pause_begin(budget))
            return false;
        copy->obstacle = reset(copy, is_patient);
        some_wait |= copy->obstacle == OBSTACLE_NOT_RESET;
        is_paused = !pause_is_long();
        if (!is_paused)
            pause_end();
    }
    if (is_paused)
        pause_end();
    return some_wait;
}

/* The runtime's calls take locks, so this is done outside the pause. */
static void describe(struct generated *generated)
{
    for (uint32_t i = 0; i < generated->old_count; i++) {
        struct code_range *code = &generated->old_codes[i], found;
        uint32_t count = 0;
        if (code->size == 0 &&
            hr_succeeded(RUNTIME_CALL(GetCodeInfo4, code->start, 1, &count, &found)) && count > 0)
            code->size = found.size;
    }
    uint16_t units[GENERATED_NAME_BYTES * 8] = {0};
    uint32_t length = 0, signature_size;
    runtime_module_id module;
    const uint8_t *signature;
    if (generated->name[0] ||
        !hr_succeeded(RUNTIME_CALL(GetDynamicFunctionInfo, generated->method.function, &module,
                                   &signature, &signature_size, COUNT_OF(units), &length, units)))
        return;
    struct writer text = {0};
    utf8_from_utf16(&text, units, MIN_OF(length, COUNT_OF(units)));
    const char *name = writer_as_text(&text);
    memcpy(generated->name, name, strnlen(name, sizeof generated->name - 1));
    writer_free(&text);
}

/* Keeping such a method alive would keep that assembly loaded for good. The look at its objects can
 * be long, so it is made while the app runs, and again if a collection has moved them. */
static enum obstacle check_collectible(function_id function, uint32_t *collections,
                                       const struct budget *budget)
{
    struct dynamic_method method;
    if (find(function) || !dynamic_method_locate(function, &method))
        return OBSTACLE_NOT_RESET;
    for (;;) {
        if (*collections != heap_search_collection_count()) {
            if (!pause_begin(budget))
                return OBSTACLE_SEARCH_UNFINISHED;
            *collections = heap_search_collection_count();
            pause_end();
        }
        uintptr_t resolver = dynamic_method_managed_resolver(&method);
        bool holds = resolver && object_model_resolver_holds_collectible(resolver);
        if (*collections == heap_search_collection_count())
            return holds ? OBSTACLE_HOLDS_COLLECTIBLE : OBSTACLE_NOT_RESET;
    }
}

static void spare_collectible(struct copies copies, const struct budget *budget)
{
    struct error ignored;
    bool has_mask = event_mask_acquire(MASK_BASIC_GC, &ignored);
    uint32_t collections = heap_search_collection_count() - 1; /* one may be running */
    for (struct copy *copy = copies.at; copy < copies.at + copies.count; copy++) {
        if (copy > copies.at && copy->is_generated && copy[-1].function == copy->function)
            copy->obstacle = copy[-1].obstacle;
        else if (copy->is_generated)
            copy->obstacle = has_mask ? check_collectible(copy->function, &collections, budget)
                                      : OBSTACLE_NO_RESOURCES;
    }
    if (has_mask)
        event_mask_release(MASK_BASIC_GC);
}

void generated_begin_search(void)
{
    search_number++;
}

void generated_reset(struct copies copies, const struct budget *budget)
{
    struct copy *const end = copies.at + copies.count;
    bool is_patient = true;
    reset_number++;
    for (struct copy *copy = copies.at; copy < end; copy++)
        if (copy->is_generated)
            copy->obstacle = OBSTACLE_NOT_RESET;
    if (modules_any_collectible())
        spare_collectible(copies, budget);

    int64_t patient_until_ns = clock_deadline_ns(COMPILE_WAIT_MS);
    for (int64_t nap_ms = 1; reset_waiting(copies, is_patient, budget);) {
        budget_nap(budget, nap_ms);
        nap_ms = MIN_OF(2 * nap_ms, COMPILE_WAIT_MS);
        is_patient = clock_monotonic_ns() < patient_until_ns;
    }
    for (struct copy *copy = copies.at; copy < end; copy++)
        if (copy->generated)
            describe(copy->generated);
}

/* The runtime says that a compilation has finished a moment before it stores the code. */
static bool await_code(const struct generated *generated, const struct budget *budget)
{
    function_id function = generated->method.function;
    int64_t until_ns = clock_deadline_ns(COMPILE_WAIT_MS);
    while (*generated->method.code == 0 && !compilations_is_expected(function)) {
        if (compilations_is_running(function))
            until_ns = clock_deadline_ns(COMPILE_WAIT_MS);
        else if (clock_monotonic_ns() >= until_ns)
            break;
        if (budget_is_spent(budget))
            return false;
        budget_nap(budget, 1);
    }
    return true;
}

bool generated_await_compilations(const struct budget *budget)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        for (const struct generated *generated = buckets[i]; generated; generated = generated->next)
            if (!await_code(generated, budget))
                return false;
    return true;
}

bool generated_is_renewed(const struct generated *generated)
{
    return !is_old(generated, *generated->method.target) &&
           !is_old(generated, *generated->method.code);
}

bool generated_holds(const struct generated *generated, uintptr_t address)
{
    for (uint32_t i = 0; i < generated->old_count; i++)
        if (address - generated->old_codes[i].start < generated->old_codes[i].size)
            return true;
    return false;
}

/* One that has no code now is left alone, since it may be in a compilation. */
static void restore(struct generated *generated)
{
    uintptr_t code = *generated->method.code;
    if (code == 0 || generated->old_count == 0 || !note_old(generated, code))
        return;
    uintptr_t original = generated->old_codes[0].start;
    if (atomic_compare_exchange_strong(generated->method.target, &code, original))
        *generated->method.code = original;
}

void generated_restore_all(void)
{
    for (size_t i = 0; i < BUCKET_COUNT; i++)
        for (struct generated *generated = buckets[i]; generated; generated = generated->next)
            restore(generated);
}
