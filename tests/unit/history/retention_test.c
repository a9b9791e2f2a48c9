#include "agent/rules/retention.h"
#include "agent/store/store_writer.h"
#include "profiler/shared/base/clock.h"
#include "tests/support/folder.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    LENGTH_MINUTES = 15,
    DAY_MINUTES = 24 * 60,
};

static struct store *store;
static struct error err;

static struct store_writer *begin(int process, struct capture_id *id)
{
    struct capture_owner owner = {ROLE_BUILT_IN, .max_age_ms = LENGTH_MINUTES * INT64_C(60000),
                                  .rule = "@history"};
    snprintf(owner.process, sizeof owner.process, "process-%d", process);
    struct store_writer *writer = store_writer_create(store, &owner, id, &err);
    assert_non_null(writer);
    return writer;
}

/* A store that is opened takes a capture's end from its file. */
static struct capture_id add_ended(int process, int minutes_ago)
{
    struct capture_id id;
    char path[PATH_MAX];
    store_writer_close(begin(process, &id));
    store_path(store, &id, path);
    const struct timespec time = clock_timespec(clock_wall_ns() - minutes_ago * (60 * NS_PER_S));
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, 0), 0);
    return id;
}

static bool is_kept(struct capture_id id)
{
    struct capture_id found;
    return store_find(store, id.text, &found, &err);
}

TEST(history_rolls_on_but_the_last_processes_keep_their_end_for_a_day)
{
    char folder[] = "/tmp/clrprobe-retention-XXXXXX";
    store = store_open(mkdtemp(folder), 64 << 20, &err);
    struct capture_id too_old = add_ended(1, DAY_MINUTES + 1), eleventh = add_ended(2, 400);
    struct capture_id long_before_crash = add_ended(3, 316), before_crash = add_ended(3, 314);
    struct capture_id crash = add_ended(3, 300);
    for (int process = 4; process <= 12; process++)
        add_ended(process, 200);
    struct capture_id aged = add_ended(13, 16), recent = add_ended(13, 14), running;
    store_close(store);
    store = store_open(folder, 64 << 20, &err);
    struct store_writer *writer = begin(13, &running);

    retention_apply(store, &(struct rule_statuses){0});
    assert_true(is_kept(running) && is_kept(recent) && is_kept(crash) && is_kept(before_crash));
    assert_false(is_kept(aged) || is_kept(long_before_crash));
    assert_false(is_kept(eleventh) || is_kept(too_old));
    store_writer_close(writer);
    store_close(store);
    assert_int_equal(folder_remove(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(history_rolls_on_but_the_last_processes_keep_their_end_for_a_day)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
