#include "profiler/shared/wire/ring.h"
#include "profiler/shared/wire/shared_memory.h"
#include "tests/support/test.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WRITER_COUNT = 4,
    RECORDS_PER_WRITER = 20000,
};

static struct ring *ring;
static struct writer payload;
static struct record_label label;

static int set_up(void **state)
{
    (void)state;
    ring = aligned_alloc(_Alignof(struct ring), sizeof *ring);
    memset(ring, 0, sizeof *ring);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    free(ring);
    writer_free(&payload);
    return 0;
}

static bool write_bytes(enum ring_priority priority, size_t size)
{
    static uint8_t bytes[RING_MAX_RECORD_BYTES + 1];
    return ring_write(ring, priority, (struct record_label){1, 0}, reader_of(bytes, size));
}

static size_t size_of_record(uint32_t number)
{
    return sizeof number + number % 701;
}

static void *write_numbered_records(void *argument)
{
    uint8_t bytes[1024];
    for (uint32_t number = 0; number < RECORDS_PER_WRITER; number++) {
        memset(bytes, (uint8_t)number, size_of_record(number));
        memcpy(bytes, &number, sizeof number);
        while (!ring_write(ring, RING_OPENING, (struct record_label){7, (uint8_t)(size_t)argument},
                           reader_of(bytes, size_of_record(number))))
            sched_yield();
    }
    return NULL;
}

/* The records add up to seven times the ring's size. */
TEST(each_writers_records_arrive_whole_and_in_order)
{
    pthread_t writers[WRITER_COUNT];
    for (size_t i = 0; i < WRITER_COUNT; i++)
        assert_int_equal(pthread_create(&writers[i], NULL, write_numbered_records, (void *)i), 0);

    uint32_t expected[WRITER_COUNT] = {0};
    for (size_t seen = 0; seen < (size_t)WRITER_COUNT * RECORDS_PER_WRITER;) {
        enum ring_result result = ring_read(ring, false, &label, &payload);
        if (result == RING_EMPTY) {
            sched_yield();
            continue;
        }
        assert_int_equal(result, RING_RECORD);
        assert_in_range(label.slot, 0, WRITER_COUNT - 1);
        uint32_t number = expected[label.slot]++;
        struct reader record = writer_contents(&payload);
        assert_int_equal(record.left, size_of_record(number));
        assert_int_equal(reader_u32(&record), number);
        for (size_t i = 0; i < record.left; i += 97)
            assert_int_equal(record.next[i], (uint8_t)number);
        seen++;
    }
    for (size_t i = 0; i < WRITER_COUNT; i++)
        pthread_join(writers[i], NULL);
    assert_int_equal(ring_read(ring, false, &label, &payload), RING_EMPTY);
}

TEST(a_flood_leaves_room_for_what_closes_it)
{
    static const enum ring_priority rising[] = {RING_OPENING, RING_CLOSING, RING_LOSS,
                                                RING_CONTROL};
    for (size_t i = 0; i < COUNT_OF(rising); i++) {
        assert_true(ring_has_room(ring, rising[i]));
        assert_true(write_bytes(rising[i], 100));
        while (write_bytes(rising[i], 100)) {
        }
        assert_false(ring_has_room(ring, rising[i]));
    }
}

TEST(a_record_past_the_limit_is_refused)
{
    assert_false(write_bytes(RING_CONTROL, RING_MAX_RECORD_BYTES + 1));
    assert_true(write_bytes(RING_OPENING, RING_MAX_RECORD_BYTES));
    assert_int_equal(ring_read(ring, false, &label, &payload), RING_RECORD);
    assert_int_equal(payload.size, RING_MAX_RECORD_BYTES);
}

TEST(records_behind_a_dead_writers_are_read_once_the_app_is_gone)
{
    ring->head += 64;
    assert_true(write_bytes(RING_OPENING, 5));
    assert_int_equal(ring_read(ring, false, &label, &payload), RING_EMPTY);
    assert_int_equal(ring_read(ring, true, &label, &payload), RING_RECORD);
    assert_int_equal(payload.size, 5);
    assert_int_equal(ring_read(ring, true, &label, &payload), RING_EMPTY);
}

TEST(garbage_is_reported_and_never_loops)
{
    memset(ring->data, 0xff, sizeof ring->data);
    assert_int_equal(ring_read(ring, false, &label, &payload), RING_CORRUPT);
    memset(ring->data, 0, sizeof ring->data);
    ring->head = UINT64_MAX;
    assert_int_equal(ring_read(ring, true, &label, &payload), RING_CORRUPT);
    assert_false(write_bytes(RING_CONTROL, 1));
}

#define ring_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

static bool is_resident(const uint8_t *address)
{
    unsigned char state = 0;
    uintptr_t page = (uintptr_t)address & -(uintptr_t)sysconf(_SC_PAGESIZE);
    return mincore((void *)page, 1, &state) == 0 && state & 1;
}

TEST(mapping_ahead_goes_round_the_end_and_keeps_what_is_there)
{
    struct error err;
    struct shared_memory memory;
    int fd = shared_memory_create(sizeof *ring, &err);
    assert_true(shared_memory_map(&memory, fd, sizeof *ring, &err));
    close(fd);
    struct ring *shared = memory.base;
    shared->head = shared->tail = RING_DATA_BYTES - 50000;
    assert_true(ring_write_bytes(shared, RING_OPENING, (struct record_label){1, 0}, "kept", 5));

    ring_map_ahead(shared, 100000);
    assert_true(is_resident(&shared->data[RING_DATA_BYTES - 10000]));
    assert_true(is_resident(&shared->data[40000]));
    ring_map_ahead(shared, SIZE_MAX);
    assert_true(is_resident(&shared->data[RING_DATA_BYTES / 2]));
    assert_int_equal(ring_read(shared, false, &label, &payload), RING_RECORD);
    assert_string_equal((const char *)payload.data, "kept");
    assert_int_equal(ring_read(shared, false, &label, &payload), RING_EMPTY);
    shared_memory_unmap(&memory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ring_test(each_writers_records_arrive_whole_and_in_order),
        ring_test(a_flood_leaves_room_for_what_closes_it),
        ring_test(a_record_past_the_limit_is_refused),
        ring_test(records_behind_a_dead_writers_are_read_once_the_app_is_gone),
        ring_test(garbage_is_reported_and_never_loops),
        ring_test(mapping_ahead_goes_round_the_end_and_keeps_what_is_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
