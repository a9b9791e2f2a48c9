#include "agent/store/store_reader.h"
#include "agent/store/store_writer.h"
#include "agent/support/file.h"
#include "tests/support/folder.h"
#include "tests/support/test.h"

#include <fcntl.h>
#include <ftw.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    EVENT_BYTES = 200
};

static char folder[PATH_MAX];
static struct store *store;
static struct error err;

static void reopen(void)
{
    store_close(store);
    store = store_open(folder, STORE_MIN_BYTES, &err);
    assert_non_null(store);
}

static int set_up(void **state)
{
    (void)state;
    const char *tmpdir = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/store 100%%?#-XXXXXX", tmpdir ? tmpdir : "/tmp");
    assert_non_null(mkdtemp(folder));
    store = NULL;
    reopen();
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    store_close(store);
    return folder_remove(folder);
}

static off_t counted_bytes;

static int count_one(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)path, (void)walk;
    counted_bytes += type == FTW_F ? status->st_size : 0;
    return 0;
}

static off_t folder_bytes(void)
{
    counted_bytes = 0;
    assert_int_equal(nftw(folder, count_one, 8, FTW_PHYS), 0);
    return counted_bytes;
}

static const char *path_of(const struct capture_id *id)
{
    static char path[PATH_MAX];
    store_path(store, id, path);
    return path;
}

static struct store_writer *begin(struct capture_id *id)
{
    struct store_writer *writer = store_writer_create(store, &(struct capture_owner){0}, id, &err);
    assert_non_null(writer);
    return writer;
}

/* Each event begins with its own number. */
static bool commit_events(struct store_writer *writer, uint64_t first, uint64_t count)
{
    for (uint64_t seq = first; seq < first + count; seq++) {
        uint64_t event[EVENT_BYTES / sizeof seq] = {seq};
        store_writer_add_event(writer, reader_of(event, sizeof event));
    }
    return store_writer_commit(writer, &err);
}

static struct capture_id store_capture(uint64_t count)
{
    struct capture_id id;
    struct store_writer *writer = begin(&id);
    assert_true(commit_events(writer, 1, count));
    store_writer_close(writer);
    return id;
}

static void assert_events(const struct capture_id *id, uint64_t after, uint64_t last)
{
    struct store_reader *reader = store_reader_open(path_of(id), &err);
    assert_non_null(reader);
    struct writer row = {0};
    do {
        assert_true(store_reader_events(reader, after, &row, &err));
        for (struct reader blocks = writer_contents(&row); blocks.left > 0;) {
            struct reader event = reader_block(&blocks);
            assert_int_equal(event.left, EVENT_BYTES);
            assert_int_equal(reader_u64(&event), ++after);
        }
    } while (row.size > 0);
    assert_int_equal(after, last);
    writer_free(&row);
    store_reader_close(reader);
}

static bool is_kept(const struct capture_id *id)
{
    struct capture_id found;
    return store_find(store, id->text, &found, &err);
}

TEST(events_are_read_from_any_place_also_while_they_are_written)
{
    struct capture_id id;
    struct store_writer *writer = begin(&id);
    assert_true(commit_events(writer, 1, 170));
    store_writer_add_event(writer, reader_of("not yet committed", 17));
    for (uint64_t after = 0; after <= 170; after++)
        assert_events(&id, after, 170);
    store_writer_close(writer);
    reopen();
    assert_events(&id, 0, 170);
    assert_events(&id, UINT64_MAX, UINT64_MAX);

    struct stat status;
    assert_int_equal(stat(path_of(&id), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(documents_are_replaced_and_definitions_are_given_once)
{
    struct capture_id id;
    struct store_writer *writer = begin(&id);
    struct store_reader *reader = NULL;
    struct writer got = {0};
    for (const char *text = "abc"; *text; text++) {
        store_writer_set_document(writer, "summary", text);
        store_writer_add_definition(writer, reader_of(text, 1));
        assert_true(store_writer_commit(writer, &err));
        reader = reader ? reader : store_reader_open(path_of(&id), &err);
        assert_true(store_reader_document(reader, "summary", &got, &err));
        assert_string_equal(writer_as_text(&got), text);
        assert_true(store_reader_definitions(reader, &got, &err));
        assert_int_equal(got.size, sizeof(uint32_t) + 1);
        assert_int_equal(got.data[sizeof(uint32_t)], *text);
        assert_true(store_reader_definitions(reader, &got, &err));
        assert_int_equal(got.size, 0);
    }
    writer_free(&got);
    store_reader_close(reader);
    store_writer_close(writer);
}

TEST(ids_are_listed_newest_first_even_after_the_clock_was_set_back)
{
    struct capture_id first = store_capture(1), future = {"21000101-000000-999"};
    char old_path[PATH_MAX];
    store_path(store, &first, old_path);
    assert_int_equal(rename(old_path, path_of(&future)), 0);
    reopen();
    store_capture(1);

    struct capture_id id = {0};
    assert_true(store_previous(store, &id));
    assert_string_equal(id.text, "21000101-000001-000");
    assert_true(store_previous(store, &id));
    assert_string_equal(id.text, future.text);
    assert_false(store_previous(store, &id));
    assert_false(store_find(store, "../captures/21000101-000000-999", &id, &err));
    assert_int_equal(err.kind, ERR_NOT_FOUND);
}

TEST(the_oldest_finished_captures_make_room_and_the_limit_holds)
{
    struct capture_id running, ids[12];
    struct store_writer *writer = begin(&running);
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ids[i] = store_capture(400);
        assert_true(folder_bytes() <= STORE_MIN_BYTES);
    }
    assert_true(is_kept(&running));
    assert_false(is_kept(&ids[0]));
    assert_true(is_kept(&ids[COUNT_OF(ids) - 3]));
    for (size_t i = 1; i < COUNT_OF(ids); i++)
        assert_true(is_kept(&ids[i]) || !is_kept(&ids[i - 1]));

    uint64_t stored = 0;
    for (; commit_events(writer, stored + 1, 50); stored += 50)
        assert_true(folder_bytes() <= STORE_MIN_BYTES);
    assert_int_equal(err.kind, ERR_TOO_LARGE);
    assert_non_null(strstr(err.detail, "--max-store"));
    assert_true(stored * EVENT_BYTES > STORE_MIN_BYTES / 2);
    store_writer_set_document(writer, "summary", "the end");
    assert_true(store_writer_commit_last(writer, &err));
    store_writer_close(writer);
    assert_true(folder_bytes() <= STORE_MIN_BYTES);
    assert_events(&running, 0, stored);
}

TEST(what_a_killed_writer_had_committed_is_kept)
{
    pid_t child = fork();
    if (child == 0) {
        struct capture_id id;
        if (commit_events(begin(&id), 1, 60))
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    reopen();
    struct capture_id id = {0};
    assert_true(store_previous(store, &id));
    assert_true(store_was_left_open(store, &id));
    assert_events(&id, 0, 60);
    assert_false(store_was_left_open(store, &id));
}

static _Noreturn void make_files_for_ever(void)
{
    for (struct capture_id id;;)
        store_writer_close(store_writer_create(store, &(struct capture_owner){0}, &id, &err));
}

TEST(a_kill_while_a_file_is_made_leaves_nothing_damaged)
{
    for (int round = 0; round < 40; round++) {
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0)
            make_files_for_ever();
        usleep(3000 + 150 * round);
        assert_int_equal(kill(child, SIGKILL), 0);
        assert_int_equal(waitpid(child, NULL, 0), child);
        reopen();
        for (struct capture_id id = {0}; store_previous(store, &id);) {
            assert_events(&id, 0, 0);
            assert_true(store_remove(store, &id, &err));
        }
        assert_int_equal(folder_bytes(), 0);
    }
}

static struct writer contents_of(const char *path)
{
    struct writer bytes = {0};
    assert_true(file_read(path, STORE_MIN_BYTES, &bytes, &err));
    return bytes;
}

TEST(a_damaged_file_is_set_aside_and_replaces_nothing)
{
    struct capture_id good = store_capture(3), bad = store_capture(3);
    static const char *const versions[][2] = {{"rubbish", ""}, {"more rubbish", ".2"}};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        assert_true(
            file_write_private(path_of(&bad), versions[i][0], strlen(versions[i][0]), &err));
        reopen();
        assert_false(is_kept(&bad));
    }
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/captures/damaged/%s.sqlite%s", folder, bad.text,
                 versions[i][1]);
        struct writer kept = contents_of(path);
        assert_string_equal(writer_as_text(&kept), versions[i][0]);
        writer_free(&kept);
    }
    assert_events(&good, 0, 3);
}

static void run_sql(const struct capture_id *id, const char *sql)
{
    sqlite3 *db;
    assert_int_equal(sqlite3_open(path_of(id), &db), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
}

TEST(a_gap_in_the_events_is_an_error)
{
    struct capture_id id = store_capture(300);
    run_sql(&id, "DELETE FROM events WHERE last_seq = (SELECT min(last_seq) FROM events)");
    struct store_reader *reader = store_reader_open(path_of(&id), &err);
    struct writer row = {0};
    assert_false(store_reader_events(reader, 0, &row, &err));
    assert_non_null(strstr(err.detail, "damaged"));
    writer_free(&row);
    store_reader_close(reader);
}

TEST(a_newer_file_is_refused_and_left_alone)
{
    struct capture_id id = store_capture(3);
    run_sql(&id, "PRAGMA user_version = 2");
    struct writer before = contents_of(path_of(&id));
    reopen();
    assert_false(is_kept(&id));
    assert_int_equal(err.kind, ERR_VERSION);
    assert_non_null(strstr(err.detail, "newer clrprobe"));
    assert_false(store_remove(store, &id, &err));
    for (int i = 0; i < 12; i++)
        store_capture(400);

    struct writer after = contents_of(path_of(&id));
    assert_int_equal(after.size, before.size);
    assert_memory_equal(after.data, before.data, before.size);
    writer_free(&before);
    writer_free(&after);
}

/* False if there is no room for it. */
static bool store_for_rule(const char *rule, uint64_t count, struct capture_id *id)
{
    struct capture_owner owner = {.role = ROLE_FIRING};
    snprintf(owner.rule, sizeof owner.rule, "%s", rule);
    struct store_writer *writer = store_writer_create(store, &owner, id, &err);
    bool is_stored = writer && commit_events(writer, 1, count);
    store_writer_close(writer);
    return is_stored;
}

static bool is_stored(const struct capture_id *id)
{
    struct capture_id found;
    struct error absence;
    return store_find(store, id->text, &found, &absence);
}

TEST(rules_remove_only_their_own_captures_and_go_first)
{
    struct capture_id by_hand = store_capture(100), rare, first, last;
    assert_true(store_for_rule("rare", 100, &rare));
    assert_true(store_for_rule("storm", 100, &first));
    uint64_t by_hand_bytes = store_used_bytes(store) / 3;
    for (int i = 0; i < 60; i++) {
        assert_true(store_for_rule("storm", 100, &last));
        assert_true(store_used_bytes(store) - by_hand_bytes <= STORE_MIN_BYTES / 2);
    }
    assert_true(is_stored(&by_hand) && is_stored(&rare) && !is_stored(&first));
    assert_false(store_for_rule("huge", 2000, &first));
    assert_non_null(strstr(err.detail, "their half"));

    reopen();
    struct capture_id listed = {0};
    assert_true(store_previous_listed(store, "rare", &listed));
    assert_string_equal(listed.text, rare.text);
    while (is_stored(&by_hand))
        store_capture(100);
    assert_false(is_stored(&rare) || is_stored(&last));

    struct capture_id oldest = {0};
    while (store_previous(store, &oldest)) {
    }
    assert_false(store_for_rule("storm", 500, &last));
    assert_non_null(strstr(err.detail, "made by hand"));
    assert_true(is_stored(&oldest));
}

TEST(a_folder_serves_one_agent)
{
    assert_null(store_open(folder, STORE_MIN_BYTES, &err));
    assert_non_null(strstr(err.detail, "another clrprobe"));
}

#define store_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        store_test(events_are_read_from_any_place_also_while_they_are_written),
        store_test(documents_are_replaced_and_definitions_are_given_once),
        store_test(ids_are_listed_newest_first_even_after_the_clock_was_set_back),
        store_test(the_oldest_finished_captures_make_room_and_the_limit_holds),
        store_test(what_a_killed_writer_had_committed_is_kept),
        store_test(a_kill_while_a_file_is_made_leaves_nothing_damaged),
        store_test(a_damaged_file_is_set_aside_and_replaces_nothing),
        store_test(a_gap_in_the_events_is_an_error),
        store_test(a_newer_file_is_refused_and_left_alone),
        store_test(rules_remove_only_their_own_captures_and_go_first),
        store_test(a_folder_serves_one_agent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
