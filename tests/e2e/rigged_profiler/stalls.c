/* Stalls one of the profiler's threads for as long as the folder RIG_STALLS holds a file with its
 * name. The file NAME.held then appears beside it. */
#include "profiler/engines/rejit/coverage/old_frames.h"
#include "profiler/os/own_thread.h"
#include "profiler/shared/base/clock.h"
#include "profiler/stacks/places.h"
#include "profiler/values/reading/layout_requests.h"
#include "tests/e2e/rigged_profiler/rig.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct place real_find(uint64_t address) REAL(places_find);
struct place rigged_find(uint64_t address) WRAPS(places_find);
void real_await(struct copies copies, const struct budget *budget) REAL(old_frames_await);
void rigged_await(struct copies copies, const struct budget *budget) WRAPS(old_frames_await);
bool real_start(pthread_t *thread, const char *name, void (*run)(void), struct error *err)
    REAL(own_thread_start);
bool rigged_start(pthread_t *thread, const char *name, void (*run)(void), struct error *err)
    WRAPS(own_thread_start);
void real_drain(void (*serve)(const struct request *)) REAL(layout_requests_drain);
void rigged_drain(void (*serve)(const struct request *)) WRAPS(layout_requests_drain);

static void stall(const char *name)
{
    const char *folder = getenv("RIG_STALLS");
    if (!folder)
        return;
    char wanted[PATH_MAX], held[PATH_MAX];
    snprintf(wanted, sizeof wanted, "%s/%s", folder, name);
    snprintf(held, sizeof held, "%s/%s.held", folder, name);
    while (access(wanted, F_OK) == 0) {
        close(creat(held, 0600));
        clock_nap(10 * NS_PER_MS);
    }
}

struct place rigged_find(uint64_t address)
{
    stall("resolver");
    return real_find(address);
}

void rigged_await(struct copies copies, const struct budget *budget)
{
    stall("search");
    real_await(copies, budget);
}

bool rigged_start(pthread_t *thread, const char *name, void (*run)(void), struct error *err)
{
    if (strcmp(name, "clrprobe-once") == 0)
        stall("events");
    return real_start(thread, name, run, err);
}

void rigged_drain(void (*serve)(const struct request *))
{
    if (serve)
        stall("layouts");
    real_drain(serve);
}
