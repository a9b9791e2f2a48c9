/* What a real profiler does too rarely to wait for, or must never do. */
#include "agent/captures/capture_thread.h"
#include "agent/captures/stored_capture.h"
#include "agent/kinds/arguments/joiner.h"
#include "agent/render/members.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/values.h"
#include "tests/support/folder.h"
#include "tests/support/test.h"
#include "tests/unit/captures/mock_profiler.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PATIENT_MS = 60000,
    IMPATIENT_MS = 1500,
};

static char folder[PATH_MAX];
static struct registry *captures;
static struct mock_profiler mock;
static struct capture_id id;
static json_t *capture;
static struct error err;

static int set_up(void **state)
{
    const char *tmpdir = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/recorder-XXXXXX", tmpdir ? tmpdir : "/tmp");
    assert_non_null(mkdtemp(folder));
    captures = registry_open(folder, 256 << 20, &err);
    assert_non_null(captures);
    mock_profiler_start(&mock, folder, (int)(intptr_t)*state);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    json_decref(capture);
    capture = NULL;
    registry_shut_down(captures, INT64_MAX);
    registry_close(captures);
    mock_profiler_stop(&mock);
    return folder_remove(folder);
}

/* Method 0 is Sell, and method 1 is Nap. */
static void start(void)
{
    struct capture_request request;
    json_t *given = json_pack("{s:s, s:[s, s], s:s}", "kind", "arguments", "methods", "Desk.Sell",
                              "Desk.Nap", "duration", "1h");
    bool started = capture_request_parse(&request, given, &err) &&
                   registry_start(captures, &request, mock.target, &id, &err);
    json_decref(given);
    if (!started)
        fail_msg("%s", err.detail);
}

/* Updates `capture`, and returns its text. */
static const char *look(bool await_end)
{
    static char text[8192];
    struct stored_capture stored;
    assert_true(stored_capture_open(&stored, captures, id.text, &err));
    if (await_end && stored.found.live)
        assert_true(live_capture_await_end(stored.found.live, clock_deadline_ns(PATIENT_MS)));
    stored_capture_catch_up(&stored, DEMAND_SUMMARY);
    json_decref(capture);
    capture = stored_capture_describe(&stored, NULL, &err);
    stored_capture_close(&stored);
    text[json_dumpb(capture, text, sizeof text - 1, JSON_COMPACT)] = '\0';
    return text;
}

static const char *stop(void)
{
    assert_true(registry_stop(captures, id.text, &err));
    return look(true);
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("%s is not in %s", part, text);
}

static uint64_t stat_of(const char *name)
{
    return member_count(json_object_get(capture, "stats"), name);
}

static void enter(uint64_t call_id, struct reader parts)
{
    struct writer record = {0};
    struct call_entry entry = {.call_id = call_id, .start_ns = clock_monotonic_ns()};
    writer_bytes(&record, &entry, sizeof entry);
    writer_bytes(&record, parts.next, parts.left);
    counters_add(&mock.counters, 0, 0, COUNTER_MATCHED, 1);
    mock_profiler_record(&mock, RECORD_CALL_ENTRY, record.data, record.size);
    writer_free(&record);
}

static void leave(uint64_t call_id)
{
    mock_profiler_record(&mock, RECORD_CALL_EXIT, &(struct call_exit){call_id, 5},
                         sizeof(struct call_exit));
}

static struct writer bytes_argument(uint32_t size)
{
    struct writer parts = {0};
    size_t part = part_begin(&parts, PART_ARGUMENT, 0);
    writer_u8(&parts, VALUE_BYTES);
    writer_u32(&parts, size);
    writer_u32(&parts, size);
    memset(writer_extend(&parts, size), 0, size);
    writer_block_end(&parts, part);
    return parts;
}

static const struct reader no_parts;

TEST(a_call_whose_exit_was_lost_is_dropped_and_not_unfinished)
{
    start();
    enter(1, no_parts);
    enter(2, no_parts);
    leave(1);
    counters_add(&mock.counters, 0, 0, COUNTER_DROPPED, 1);
    mock_profiler_record(&mock, RECORD_CALL_LOST, &(uint64_t){2}, sizeof(uint64_t));
    assert_has(stop(), "\"matched\":2,\"recorded\":1,\"skipped\":0,\"dropped\":1");
}

TEST(a_reader_sees_all_that_was_recorded_before_it_asked)
{
    start();
    for (int i = 0; i < 100000; i++)
        enter(0, no_parts);
    look(false);
    assert_int_equal(stat_of("recorded"), 100000);
}

static void refuse_first_method(struct mock_profiler *profiler)
{
    static const char record[] = "\0\0\0\0too early";
    mock_profiler_record(profiler, RECORD_METHOD_REFUSED, record, sizeof record);
}

TEST(late_refusals_are_shown_and_the_last_one_fails_the_capture)
{
    mock.before_reply = refuse_first_method;
    start();
    assert_has(look(false), "\"Sell(int number)\",\"state\":\"refused\",\"reason\":\"too early\"");
    assert_string_equal(member_text(capture, "state"), "running");

    static const char record[] = "\1\0\0\0not UTF-8: \xff";
    mock_profiler_record(&mock, RECORD_METHOD_REFUSED, record, sizeof record);
    assert_has(look(true), "\"end_reason\":\"error\"");
    assert_has(member_text(capture, "error"), "Calls.Desk.Nap: not UTF-8: ?");
    assert_int_equal(mock.stops, 1);
}

static void run_whole_capture(struct mock_profiler *profiler)
{
    enter(0, no_parts);
    mock_profiler_end(profiler, CAPTURE_END_DEADLINE);
    while (profiler->ring->tail != profiler->ring->head)
        usleep(1000);
}

TEST(a_whole_capture_may_overtake_the_reply_to_its_start)
{
    mock.before_reply = run_whole_capture;
    start();
    assert_has(look(true), "\"end_reason\":\"duration\"");
    assert_int_equal(stat_of("recorded"), 1);
}

TEST(records_that_are_not_understood_are_skipped_and_counted)
{
    static const uint8_t of_unknown_type[] = {PART_ARGUMENT, 0, 0, 7, 0, 0, 0,
                                              VALUE_OBJECT,  9, 0, 0, 0, 0, 0};
    start();
    mock_profiler_record(&mock, 200, "from a later version", 20);
    mock_profiler_record(&mock, RECORD_CALL_ENTRY, "short", 5);
    mock_profiler_record(&mock, RECORD_CALL_ENTRY, &(struct call_entry){.method_index = 2},
                         sizeof(struct call_entry));
    assert_true(
        ring_write(mock.ring, RING_CONTROL, (struct record_label){RECORD_CALL_EXIT, 99}, no_parts));
    enter(0, reader_of(of_unknown_type, sizeof of_unknown_type));
    enter(0, no_parts);
    assert_has(stop(), "5 of the profiler's records were not understood");
    assert_int_equal(stat_of("recorded"), 1);
    assert_int_equal(stat_of("dropped"), 1);
}

TEST(running_calls_past_the_memory_limit_are_dropped_with_a_warning)
{
    enum {
        VALUE_BYTES_KEPT = 500 << 10,
        HELD = JOINER_MAX_BYTES / VALUE_BYTES_KEPT,
    };
    struct writer parts = bytes_argument(VALUE_BYTES_KEPT);
    start();
    for (uint64_t call_id = 1; call_id <= HELD + 3; call_id++)
        enter(call_id, writer_contents(&parts));
    writer_free(&parts);
    leave(HELD + 1);
    assert_has(stop(), "those still running held 16 MiB");
    assert_int_equal(stat_of("recorded"), HELD);
    assert_int_equal(stat_of("dropped"), 3);
}

TEST(a_corrupt_ring_fails_the_capture_and_keeps_its_events)
{
    start();
    enter(0, no_parts);
    look(false);
    atomic_store((_Atomic uint64_t *)(void *)(mock.ring->data + mock.ring->head), UINT64_MAX);
    assert_has(look(true), "\"state\":\"failed\"");
    assert_has(member_text(capture, "error"), "corrupt");
    assert_int_equal(stat_of("recorded"), 1);
}

TEST(stopping_gives_up_on_a_paused_process_which_is_usable_when_it_wakes)
{
    start();
    enter(1, no_parts);
    mock.paused = true;
    assert_has(stop(), "may be paused");
    assert_string_equal(member_text(capture, "end_reason"), "stopped");
    assert_int_equal(stat_of("recorded"), 1);

    mock.paused = false;
    start();
    assert_int_equal(mock.stops, 1);
    enter(0, no_parts);
    assert_has(stop(), "\"matched\":1,\"recorded\":1");
}

TEST(a_slow_capture_drops_its_own_records_and_holds_up_no_other)
{
    enum {
        VALUE_BYTES_KEPT = 100 << 10,
        FLOOD = 4 * (FEED_QUOTA_BYTES + RING_DATA_BYTES) / VALUE_BYTES_KEPT,
        SMALL_CALLS = 4 * FEED_QUOTA_BYTES / sizeof(struct call_entry),
    };
    struct writer parts = bytes_argument(VALUE_BYTES_KEPT);
    start();
    const struct capture_id quick = id;
    const uint8_t quick_slot = mock.slot;
    start();
    struct found_capture slow;
    assert_true(registry_find(captures, id.text, &slow, &err));
    enter(1, no_parts);
    look(false);

    /* Its thread takes this lock after each batch, and so stands still as if the disk did. */
    monitor_enter(&slow.live->monitor);
    for (uint64_t call_id = 2; call_id < FLOOD + 2; call_id++) {
        enter(call_id, writer_contents(&parts));
        leave(call_id);
    }
    for (int i = 0; i < SMALL_CALLS; i++)
        enter(0, no_parts);
    writer_free(&parts);
    leave(1);
    const uint8_t slow_slot = atomic_exchange(&mock.slot, quick_slot);
    mock_profiler_record(&mock, RECORD_CALL_ENTRY, &(struct call_entry){0},
                         sizeof(struct call_entry));
    id = quick;
    look(false);
    assert_int_equal(stat_of("recorded"), 1);
    assert_int_equal(stat_of("dropped"), 0);
    monitor_leave(&slow.live->monitor);

    mock.slot = slow_slot;
    id = slow.id;
    live_capture_release(slow.live);
    look(false);
    assert_true(stat_of("dropped") > FLOOD / 2 + SMALL_CALLS);
    assert_int_equal(stat_of("recorded") + stat_of("dropped"), FLOOD + SMALL_CALLS + 1);
    assert_has(stop(), "matches were dropped");
    assert_string_equal(member_text(capture, "end_reason"), "stopped");
    assert_int_equal(stat_of("recorded") + stat_of("dropped"), FLOOD + SMALL_CALLS + 1);
}

#define mock_test(name, timeout_ms)                                                                \
    cmocka_unit_test_prestate_setup_teardown(name, set_up, tear_down, (void *)(timeout_ms))

int main(void)
{
    const struct CMUnitTest tests[] = {
        mock_test(a_call_whose_exit_was_lost_is_dropped_and_not_unfinished, PATIENT_MS),
        mock_test(a_reader_sees_all_that_was_recorded_before_it_asked, PATIENT_MS),
        mock_test(late_refusals_are_shown_and_the_last_one_fails_the_capture, PATIENT_MS),
        mock_test(a_whole_capture_may_overtake_the_reply_to_its_start, PATIENT_MS),
        mock_test(records_that_are_not_understood_are_skipped_and_counted, PATIENT_MS),
        mock_test(running_calls_past_the_memory_limit_are_dropped_with_a_warning, PATIENT_MS),
        mock_test(a_slow_capture_drops_its_own_records_and_holds_up_no_other, PATIENT_MS),
        mock_test(a_corrupt_ring_fails_the_capture_and_keeps_its_events, PATIENT_MS),
        mock_test(stopping_gives_up_on_a_paused_process_which_is_usable_when_it_wakes,
                  IMPATIENT_MS),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
