/* The thread that turns addresses into frames, and the queue that leads to it.
 *
 * Code can be unloaded once it has left the stack, and asking the runtime about it then kills the
 * app. So the rule is: post a stack while its frames are still live, that is, before the callback
 * or signal handler that took it returns. An unload waits until all that was posted is resolved.
 *
 * A kind that takes stacks inside a callback needs just this:
 *
 *     resolver_open(capture, &(struct resolver_client){.lost = count_a_drop}, err);
 *     ...
 *     struct snapshot snapshot;
 *     resolver_post(slot, RECORD_MINE, snapshot_of_this_thread(&snapshot), my_fields);
 *     ...
 *     resolver_close(capture);
 *
 * The agent then gets RECORD_FRAMEs, and a RECORD_MINE that is a stack and then those fields. */
#pragma once

#include "profiler/capture/capture.h"
#include "profiler/shared/wire/records.h"
#include "profiler/stacks/addresses.h"

/* All are optional. They run on the resolver's thread, one at a time, and may use places.h,
 * frames.h and all_threads.h. Unloads wait for them, so they must not wait for the agent. */
struct resolver_client {
    /* A posted record is in the ring, or did not fit there. `fields` are as posted. */
    void (*sent)(struct capture *capture, uint8_t type, struct reader fields);
    void (*lost)(struct capture *capture, uint8_t type, struct reader fields);
    /* Takes what resolver_post_raw was given, in one piece. */
    void (*take_raw)(struct capture *capture, struct reader bytes);
    /* Runs soon after the opening, and then at the monotonic time that it returns. */
    int64_t (*tick)(struct capture *capture);
    /* It posts at a steady rate, so the thread can wake less often while that rate is low. */
    bool is_unhurried;
};

/* Control thread. Opening also lets the runtime walk stacks. `client` is copied. Closing resolves
 * what is queued; afterwards posts fail, and none of the client's functions runs. */
MUST_USE bool resolver_open(struct capture *capture, const struct resolver_client *client,
                            struct error *err);
void resolver_close(struct capture *capture);

/* Any thread at any time, in a signal handler too: no lock, allocation or system call. False if the
 * queue is full or the slot is closed. Records reach the agent in the order of their posting; one
 * with no addresses has an empty stack. */
bool resolver_post(uint8_t slot, enum record_type type, struct addresses stack,
                   struct reader fields);
/* For what has yet to be unwound, such as registers and a copy of the stack's memory. */
bool resolver_post_raw(uint8_t slot, struct reader head, struct reader body);

/* For a client's functions: resolves the stack, and writes the record to the ring. */
bool resolver_send(uint8_t slot, enum record_type type, struct addresses stack,
                   struct reader fields);

/* Waits until all that has been posted is in the ring. Never in cooperative mode or in a probe. */
bool resolver_wait(int timeout_ms);

/* Any thread. When it changes, addresses may come to mean other code. */
uint32_t resolver_unload_count(void);

/* The runtime's callbacks. */
void resolver_module_unloading(void); /* without modules_lock */
void resolver_shut_down(void);
