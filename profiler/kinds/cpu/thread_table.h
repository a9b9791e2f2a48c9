/* What the sampler keeps for each thread, by its OS id. A zeroed table is empty. It has no lock. */
#pragma once

#include "profiler/shared/base/vector.h"
#include "profiler/shared/base/writer.h"
#include "profiler/shared/wire/cpu.h"

enum thread_state {
    THREAD_UNTIMED, /* only its clock is read, until it proves fit for a timer */
    THREAD_TIMED,
    THREAD_BARRED, /* only its clock is read, for the rest of the capture */
    THREAD_OWN,
};

struct thread_entry {
    uint32_t id;
    enum thread_state state;
    int timer;         /* while it is timed */
    bool is_admitted;  /* it is to have a timer once it stops blocking the signal */
    bool is_new;       /* the runtime announced it during the capture */
    uint8_t suspicion; /* how many checks in a row found a signal held back */
    /* Readings of its clock: the latest, and the one up to which its time has been reported. */
    int64_t seen_ns, reported_ns;
    char name[CPU_THREAD_NAME_BYTES];
};

struct thread_table {
    struct VECTOR(struct thread_entry) entries; /* sorted */
};

/* An entry stays where it is until the next addition or removal. These give NULL for none. */
struct thread_entry *thread_table_find(struct thread_table *table, uint32_t id);
struct thread_entry *thread_table_after(struct thread_table *table, uint32_t id);
/* The id must be absent. NULL when out of memory. */
struct thread_entry *thread_table_add(struct thread_table *table, uint32_t id);
void thread_table_remove(struct thread_table *table, struct thread_entry *entry);
void thread_table_free(struct thread_table *table);
