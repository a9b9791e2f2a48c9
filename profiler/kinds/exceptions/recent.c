#include "profiler/kinds/exceptions/recent.h"

#include "profiler/runtime/runtime.h"

#include <pthread.h>

enum {
    HANDLE_WEAK = 1
};

/* It points to a reference, which the collector keeps up to date. */
typedef const void *const *object_handle;

/* Threads that a collection is waiting for take it, so no runtime call is made with it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;
static uint64_t last_number;
static object_handle handles[RECENT_EXCEPTION_COUNT]; /* by number, modulo their count */
static int64_t times_ns[RECENT_EXCEPTION_COUNT];

static void destroy(object_handle handle)
{
    if (handle)
        RUNTIME_CALL(DestroyHandle, handle);
}

static void set_open(bool value)
{
    pthread_mutex_lock(&lock);
    is_open = value;
    pthread_mutex_unlock(&lock);
}

void recent_open(void)
{
    set_open(true);
}

void recent_close(void)
{
    set_open(false);
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        destroy(handles[i]);
        handles[i] = NULL;
    }
}

uint64_t recent_add(const void *object, int64_t thrown_ns)
{
    object_handle handle = NULL, unwanted;
    if (!hr_succeeded(RUNTIME_CALL(CreateHandle, object, HANDLE_WEAK, &handle)))
        handle = NULL;
    uint64_t number = 0;
    pthread_mutex_lock(&lock);
    if (is_open) {
        number = ++last_number;
        unwanted = handles[number % COUNT_OF(handles)];
        handles[number % COUNT_OF(handles)] = handle;
        times_ns[number % COUNT_OF(handles)] = thrown_ns;
    } else {
        unwanted = handle;
    }
    pthread_mutex_unlock(&lock);
    destroy(unwanted);
    return number;
}

int64_t recent_thrown_ns(uint64_t number)
{
    pthread_mutex_lock(&lock);
    bool is_known = number > 0 && last_number - number < COUNT_OF(times_ns);
    int64_t time_ns = is_known ? times_ns[number % COUNT_OF(times_ns)] : 0;
    pthread_mutex_unlock(&lock);
    return time_ns;
}

uint64_t recent_find(const void *object)
{
    uint64_t found = 0;
    pthread_mutex_lock(&lock);
    for (uint64_t age = 0; is_open && !found && age < MIN_OF(last_number, COUNT_OF(handles));
         age++) {
        object_handle handle = handles[(last_number - age) % COUNT_OF(handles)];
        if (handle && *handle == object)
            found = last_number - age;
    }
    pthread_mutex_unlock(&lock);
    return found;
}
