#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"
#include "profiler/shared/wire/counters.h"
#include "tests/support/test.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static int ends[2];
static struct message message;
static struct error err;

static int set_up(void **state)
{
    (void)state;
    message = MESSAGE_EMPTY;
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends);
}

static int tear_down(void **state)
{
    (void)state;
    message_clear(&message);
    close(ends[0]);
    close(ends[1]);
    return 0;
}

static struct channel_limit within_ms(int64_t timeout_ms)
{
    return (struct channel_limit){clock_deadline_ns(timeout_ms), -1};
}

TEST(counters_that_travel_as_a_descriptor_are_shared)
{
    struct message sent = {.type = 7, .id = 9, .fd = shared_memory_create(counters_size(2), &err)};
    writer_text(&sent.payload, "hello");
    assert_true(channel_send(ends[0], &sent, within_ms(60000), &err));
    assert_true(channel_receive(ends[1], &message, within_ms(60000), &err));
    assert_int_equal(message.type, 7);
    assert_int_equal(message.id, 9);
    assert_string_equal(writer_as_text(&message.payload), "hello");

    struct counters ours, theirs;
    assert_true(counters_map(&ours, sent.fd, 2, &err));
    assert_true(counters_map(&theirs, message.fd, 2, &err));
    for (uint32_t ms = 1; ms <= 1000; ms++)
        counters_add_duration(&theirs, ms, 1, ms * NS_PER_MS);
    assert_int_equal(counters_sum(&ours, 0, COUNTER_TIMED), 0);
    assert_int_equal(counters_sum(&ours, 1, COUNTER_TIMED), 1000);
    assert_in_range(durations_percentile_ns(&ours.durations[1], 50), 484 * NS_PER_MS,
                    516 * NS_PER_MS);
    assert_in_range(durations_percentile_ns(&ours.durations[1], 95), 919 * NS_PER_MS,
                    981 * NS_PER_MS);
    assert_int_equal(durations_percentile_ns(&ours.durations[1], 100), 1000 * NS_PER_MS);
    counters_unmap(&ours);
    counters_unmap(&theirs);
    message_clear(&sent);
}

/* Shrinking it would raise SIGBUS in the app. */
TEST(memory_that_could_shrink_is_not_mapped)
{
    message.fd = memfd_create("unsealed", 0);
    assert_int_equal(ftruncate(message.fd, 4096), 0);
    struct shared_memory memory;
    assert_false(shared_memory_map(&memory, message.fd, 4096, &err));
}

TEST(half_a_message_times_out)
{
    assert_int_equal(write(ends[0], "\5\0\0", 3), 3);
    assert_false(channel_receive(ends[1], &message, within_ms(1), &err));
    assert_int_equal(err.kind, ERR_TIMEOUT);
}

TEST(an_oversized_message_is_refused_unread)
{
    const uint32_t header[] = {CHANNEL_MAX_PAYLOAD_BYTES + 1, 1, 1};
    assert_int_equal(write(ends[0], header, sizeof header), sizeof header);
    assert_false(channel_receive(ends[1], &message, within_ms(60000), &err));
    assert_int_not_equal(err.kind, ERR_TIMEOUT);
}

TEST(a_closed_peer_raises_no_signal)
{
    shutdown(ends[1], SHUT_RDWR);
    assert_false(channel_send(ends[0], &message, within_ms(60000), &err));
    assert_int_equal(err.kind, ERR_NOT_FOUND);
}

#define channel_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        channel_test(counters_that_travel_as_a_descriptor_are_shared),
        channel_test(memory_that_could_shrink_is_not_mapped),
        channel_test(half_a_message_times_out),
        channel_test(an_oversized_message_is_refused_unread),
        channel_test(a_closed_peer_raises_no_signal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
