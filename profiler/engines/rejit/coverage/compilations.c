#include "profiler/engines/rejit/coverage/compilations.h"

#include "profiler/calls/delays.h"
#include "profiler/shared/base/vector.h"

#include <pthread.h>

enum {
    RUNNING_COUNT = 256,
    LATE_COUNT = 256,
};

struct compilation {
    function_id function;
    uint32_t epoch; /* of its beginning; 0 if that was not seen */
    bool is_ours;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct compilation running[RUNNING_COUNT], late[LATE_COUNT];
static uint32_t current_epoch, next_evicted, late_count;
static uintptr_t newest_version;
static struct VECTOR(function_id) expected;

static struct compilation *find_running(function_id function)
{
    for (size_t i = 0; i < RUNNING_COUNT; i++)
        if (running[i].function == function)
            return &running[i];
    return NULL;
}

static function_id *find_expected(function_id function)
{
    for (size_t i = 0; i < expected.count; i++)
        if (expected.at[i] == function)
            return &expected.at[i];
    return NULL;
}

static bool take_expected(function_id function)
{
    function_id *found = find_expected(function);
    if (found) {
        *found = expected.at[expected.count - 1];
        vector_cut(&expected, expected.count - 1);
    }
    return found;
}

void compilations_on_started(function_id function)
{
    pthread_mutex_lock(&lock);
    /* A row is left behind where the mask bit went off during a compilation. */
    struct compilation *row = find_running(function);
    if (!row)
        row = find_running(0);
    if (!row)
        row = &running[next_evicted++ % RUNNING_COUNT];
    bool is_ours = take_expected(function);
    *row = (struct compilation){function, current_epoch, is_ours};
    pthread_mutex_unlock(&lock);
    if (is_ours)
        delay_begin();
}

void compilations_on_finished(function_id function)
{
    pthread_mutex_lock(&lock);
    struct compilation *row = find_running(function);
    const struct compilation ended = row ? *row : (struct compilation){.function = function};
    if (row)
        row->function = 0;
    if (ended.epoch < current_epoch)
        late[late_count++ % LATE_COUNT] = ended;
    pthread_mutex_unlock(&lock);
    if (ended.is_ours)
        delay_end();
}

void compilations_on_version(uintptr_t version)
{
    pthread_mutex_lock(&lock);
    newest_version = MAX_OF(newest_version, version);
    pthread_mutex_unlock(&lock);
}

uintptr_t compilations_newest_version(void)
{
    pthread_mutex_lock(&lock);
    uintptr_t version = newest_version;
    pthread_mutex_unlock(&lock);
    return version;
}

uint32_t compilations_begin_epoch(void)
{
    pthread_mutex_lock(&lock);
    uint32_t epoch = ++current_epoch;
    pthread_mutex_unlock(&lock);
    return epoch;
}

bool compilations_is_running(function_id function)
{
    pthread_mutex_lock(&lock);
    bool found = find_running(function);
    pthread_mutex_unlock(&lock);
    return found;
}

void compilations_expect(function_id function)
{
    pthread_mutex_lock(&lock);
    if (!find_expected(function))
        vector_add(&expected, function);
    pthread_mutex_unlock(&lock);
}

bool compilations_is_expected(function_id function)
{
    pthread_mutex_lock(&lock);
    bool found = find_expected(function);
    pthread_mutex_unlock(&lock);
    return found;
}

uint32_t compilations_late_count(void)
{
    pthread_mutex_lock(&lock);
    uint32_t count = late_count;
    pthread_mutex_unlock(&lock);
    return count;
}

bool compilations_was_late(function_id function, uint32_t since, uint32_t epoch)
{
    pthread_mutex_lock(&lock);
    bool found = late_count - since > LATE_COUNT;
    for (uint32_t i = since; !found && i != late_count; i++)
        found = late[i % LATE_COUNT].function == function && late[i % LATE_COUNT].epoch < epoch;
    pthread_mutex_unlock(&lock);
    return found;
}
