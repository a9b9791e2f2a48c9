#include "profiler/kinds/exceptions/type_totals.h"

#include "profiler/runtime/types/types.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/wire/features.h"

#include <pthread.h>
#include <stdio.h>

enum {
    MAX_UNNAMED = 2 * EXCEPTION_TOTALS_MAX_TYPES,
    NAME_BYTES = 256,
};

struct unnamed {
    size_t used;
    uint64_t others;
    struct {
        class_id type;
        uint64_t count;
    } at[MAX_UNNAMED];
};

/* Naming needs modules_lock, whose holder may be waiting for a collection, and that in turn for the
 * throwing thread. So that thread takes only this lock, with which nothing else is done. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_open;
static struct unnamed unnamed;

/* Under modules_lock. A type keeps its place for good, so that no counter ever goes down. */
static struct {
    char name[NAME_BYTES];
    uint64_t count;
} named[EXCEPTION_TOTALS_MAX_TYPES];
static size_t named_count;
static uint64_t other_count;

void type_totals_count(class_id type)
{
    size_t i = 0;
    pthread_mutex_lock(&lock);
    while (i < unnamed.used && unnamed.at[i].type != type)
        i++;
    if (is_open && i < MAX_UNNAMED) {
        unnamed.at[i].type = type;
        unnamed.at[i].count++;
        unnamed.used = MAX_OF(unnamed.used, i + 1);
    } else {
        unnamed.others += is_open;
    }
    pthread_mutex_unlock(&lock);
}

static uint64_t *counter_of(const char *whole_name)
{
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s", whole_name);
    utf8_repair(name);
    for (size_t i = 0; i < named_count; i++)
        if (strcmp(named[i].name, name) == 0)
            return &named[i].count;
    if (named_count == COUNT_OF(named))
        return &other_count;
    memcpy(named[named_count].name, name, sizeof name);
    return &named[named_count++].count;
}

void type_totals_settle(void)
{
    pthread_mutex_lock(&lock);
    const struct unnamed taken = unnamed;
    memset(&unnamed, 0, sizeof unnamed);
    pthread_mutex_unlock(&lock);

    other_count += taken.others;
    for (size_t i = 0; i < taken.used; i++) {
        struct arena scratch = {0};
        *counter_of(type_of_class(&scratch, taken.at[i].type)->name) += taken.at[i].count;
        arena_free(&scratch);
    }
}

static void set_open(bool value)
{
    pthread_mutex_lock(&lock);
    is_open = value;
    pthread_mutex_unlock(&lock);
}

void type_totals_open(void)
{
    set_open(true);
}

void type_totals_close(void)
{
    set_open(false);
    modules_lock();
    type_totals_settle();
    modules_unlock();
}

void type_totals_write(struct writer *out)
{
    modules_lock();
    type_totals_settle();
    writer_u64(out, other_count);
    for (size_t i = 0; i < named_count; i++) {
        writer_string(out, named[i].name);
        writer_u64(out, named[i].count);
    }
    modules_unlock();
}
