/* `stacks`: the stack of every managed thread, once or several times. */
#include "profiler/capture/capture.h"
#include "profiler/capture/outbox.h"
#include "profiler/runtime/types/class_names.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/stacks/all_threads.h"
#include "profiler/stacks/frames.h"
#include "profiler/stacks/places.h"
#include "profiler/stacks/resolver.h"
#include "profiler/stacks/thread_names.h"

#include <stdlib.h>

enum {
    RETRY_MS = 1,
    FULL_RING_RETRY_MS = 5,
};

/* A sample is resolved at once, and sent as the ring has room, so a large one loses nothing. */
struct dump {
    struct stacks_request request;
    struct all_threads *threads;
    int64_t next_sample_ns;
    struct sample_end end; /* of the latest sample */
    bool is_sending;
    struct writer records; /* RECORD_THREAD_STACKs, as blocks */
    struct reader unannounced, unsent;
    struct class_names lock_types;
};

static void count(struct capture *capture, enum counter counter, size_t amount)
{
    counters_add(&capture->counters, 0, 0, counter, (int64_t)amount);
}

/* False for a thread of ours. The runtime names some of its own threads only for the kernel. */
static bool write_name(struct writer *out, const struct thread_copy *thread, bool has_names)
{
    char os_name[THREAD_OS_NAME_BYTES] = "";
    if (thread->name.left == 0)
        thread_names_of_os_thread(thread->os_id, os_name);
    bool has_frames = thread->stack.count > 0;
    bool is_its_own = !has_names || !has_frames || strcmp(os_name, ".NET Finalizer") == 0;
    utf8_from_utf16(out, thread->name.next, thread->name.left / sizeof(uint16_t));
    writer_string(out, is_its_own ? os_name : "");
    return has_frames || !starts_with(os_name, "clrprobe");
}

/* A thread that has just got its lock is still noted as waiting. */
static void write_wait(struct dump *dump, const struct thread_copy *thread)
{
    const struct all_threads *all = dump->threads;
    const struct lock_wait *wait = &thread->wait;
    struct thread_wait fields = {wait->owner_is_managed_id ? 0 : wait->owner, wait->has_timeout};
    for (size_t i = 0;
         wait->owner_is_managed_id && wait->owner && !fields.owner_id && i < all->count; i++)
        fields.owner_id = all->at[i].managed_id == wait->owner ? all->at[i].os_id : 0;
    if (!wait->is_waiting || fields.owner_id == thread->os_id)
        return;
    writer_bytes(&dump->records, &fields, sizeof fields);
    writer_string(&dump->records,
                  wait->type ? class_names_find(&dump->lock_types, wait->type)->name : "");
}

static bool write_record(struct dump *dump, const struct thread_copy *thread)
{
    struct writer *out = &dump->records;
    size_t stack = writer_block_begin(out);
    for (size_t i = 0; i < thread->stack.count; i++)
        writer_u32(out, places_find(thread->stack.at[i]).frame_id);
    writer_block_end(out, stack);
    const struct thread_stack fields = {dump->threads->time_ns, dump->end.sample, thread->os_id};
    writer_bytes(out, &fields, sizeof fields);
    bool is_the_apps = write_name(out, thread, dump->threads->has_names);
    write_wait(dump, thread);
    return is_the_apps;
}

static void resolve_sample(struct capture *capture)
{
    struct dump *dump = capture->state;
    const struct all_threads *all = dump->threads;
    size_t lost_count = all->missed_count;
    dump->end = (struct sample_end){all->pause_ns, dump->end.sample + 1, !all->has_names};
    writer_rewind(&dump->records, 0);
    for (const struct thread_copy *thread = all->at; thread < all->at + all->count; thread++) {
        size_t start = dump->records.size, block = writer_block_begin(&dump->records);
        bool is_the_apps = write_record(dump, thread);
        writer_block_end(&dump->records, block);
        lost_count += dump->records.failed;
        if (dump->records.failed || !is_the_apps)
            writer_rewind(&dump->records, start);
        else
            count(capture, COUNTER_MATCHED, 1);
    }
    count(capture, COUNTER_MATCHED, lost_count);
    count(capture, COUNTER_DROPPED, lost_count);
    dump->unannounced = dump->unsent = writer_contents(&dump->records);
    dump->is_sending = true;
}

static bool announce_frames(uint8_t slot, struct reader record)
{
    for (struct reader ids = reader_block(&record); ids.left > 0;)
        if (!frames_announce(slot, reader_u32(&ids)))
            return false;
    return true;
}

static bool send_record(uint8_t slot, struct reader record)
{
    return outbox_write(RING_OPENING, RECORD_THREAD_STACK, slot, record);
}

/* Consumes records for as long as `step` succeeds. True when none is left. */
static bool advance(struct reader *records, uint8_t slot, bool (*step)(uint8_t, struct reader))
{
    for (struct reader rest = *records; rest.left > 0; *records = rest)
        if (!step(slot, reader_block(&rest)))
            return false;
    return true;
}

/* All frames go first, so that the agent names them in one batch. */
static bool send_sample(struct dump *dump, uint8_t slot)
{
    const struct {
        struct sample_end end;
        uint64_t has_waits;
    } end = {dump->end, dump->threads->has_waits};
    return advance(&dump->unannounced, slot, announce_frames) &&
           advance(&dump->unsent, slot, send_record) &&
           outbox_write(RING_CLOSING, RECORD_SAMPLE_END, slot, reader_of(&end, sizeof end));
}

static int64_t tick(struct capture *capture)
{
    struct dump *dump = capture->state;
    if (!dump->is_sending) {
        if (!all_threads_copy(dump->threads))
            return clock_deadline_ns(RETRY_MS);
        /* From the end of the pause, so that the app runs for that long however slow the walk. */
        dump->next_sample_ns = clock_deadline_ns(dump->request.interval_ms);
        resolve_sample(capture);
    }
    dump->is_sending = !send_sample(dump, capture->slot);
    if (dump->is_sending)
        return clock_deadline_ns(FULL_RING_RETRY_MS);
    return dump->end.sample < dump->request.samples ? dump->next_sample_ns : INT64_MAX;
}

static void free_dump(struct dump *dump)
{
    all_threads_destroy(dump->threads);
    writer_free(&dump->records);
    class_names_free(&dump->lock_types);
    free(dump);
}

static bool start(struct capture *capture, struct reader request, struct writer *reply,
                  struct error *err)
{
    (void)reply;
    struct dump *dump = calloc(1, sizeof *dump);
    if (!dump)
        return error_out_of_memory(err);
    capture->state = dump;
    reader_copy(&request, &dump->request, sizeof dump->request);
    dump->threads = all_threads_create();
    if (request.failed)
        error_set(err, ERR_INVALID, "the request for stacks is malformed");
    else if (!dump->threads)
        error_out_of_memory(err);
    else if (resolver_open(capture, &(struct resolver_client){.tick = tick}, err))
        return true;
    free_dump(dump);
    return false;
}

static void stop(struct capture *capture)
{
    struct dump *dump = capture->state;
    resolver_close(capture);
    for (; dump->unsent.left > 0; reader_block(&dump->unsent))
        count(capture, COUNTER_DROPPED, 1);
    free_dump(dump);
}

const struct kind stacks_capture_kind = {.start = start, .stop = stop};
