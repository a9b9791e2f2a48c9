#include "profiler/values/reading/layout_requests.h"

enum {
    SLOT_COUNT = 128
};

/* A slot's state is one of these, or else the key of the request that it holds. */
enum {
    SLOT_FREE,
    SLOT_FILLING
};

static const struct layout overdue =
    LAYOUT_OF_PROBLEM("its type was met for the first time, and the app could not wait");

_Atomic bool layout_requests_are_unannounced;

static _Atomic uint64_t states[SLOT_COUNT];
static struct slot {
    struct request request;
    uintptr_t type_arguments[REQUEST_MAX_TYPE_ARGUMENTS];
} slots[SLOT_COUNT];

static void fill(struct slot *slot, const struct request *request)
{
    slot->request = *request;
    slot->request.type_arguments = slot->type_arguments;
    for (uint32_t i = 0; i < request->type_argument_count; i++)
        slot->type_arguments[i] = request->type_arguments[i];
}

/* A request that finds no slot is made again when the probe retries. */
const struct layout *layout_requests_ask(struct reading *reading, const struct request *request)
{
    for (size_t i = 0; i < SLOT_COUNT && states[i] != request->key; i++) {
        uint64_t expected = SLOT_FREE;
        if (states[i] == SLOT_FREE &&
            atomic_compare_exchange_strong(&states[i], &expected, SLOT_FILLING)) {
            fill(&slots[i], request);
            states[i] = request->key;
            break;
        }
    }
    if (reading->last_try) {
        layout_requests_are_unannounced = true;
        return &overdue;
    }
    reading->asked = true;
    return &layout_pending;
}

void layout_requests_drain(void (*serve)(const struct request *request))
{
    for (size_t i = 0; i < SLOT_COUNT; i++) {
        if (states[i] <= SLOT_FILLING)
            continue;
        if (serve)
            serve(&slots[i].request);
        states[i] = SLOT_FREE;
    }
}
