#include "agent/processes/attach.h"
#include "agent/processes/ipc.h"
#include "profiler/shared/base/clock.h"
#include "tests/support/test.h"
#include "tests/unit/diagnostics/mock_runtime.h"

#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define assert_mentions(err, part)                                                                 \
    assert_string_equal(strstr((err).detail, part) ? (part) : (err).detail, part)

static struct discovery search(void)
{
    struct discovery found;
    struct error err;
    const char *folders[] = {mock_folder, mock_folder};
    assert_true(discovery_run(folders, COUNT_OF(folders), &found, &err));
    return found;
}

static struct dotnet_process the_process(void)
{
    struct discovery found = search();
    assert_int_equal(found.count, 1);
    struct dotnet_process process = found.processes[0];
    discovery_free(&found);
    return process;
}

TEST(a_reply_that_comes_byte_by_byte_describes_the_process)
{
    struct mock *mock = mock_listen("dotnet-diagnostic-7-1-socket");
    mock_reply_info(&mock->replies[MOCK_INFO2],
                    (struct mock_identity){7, 0xab, "/app/Caf\xe9 -v", "x64", "Caf\xe9", "9.0.4"});
    mock->dribbles = true;
    mock_start(mock);

    struct dotnet_process process = the_process();
    assert_string_equal(process.id, "030201ab-0504-0706-0809-0a0b0c0d0e0f");
    assert_int_equal(process.info.pid, 7);
    assert_string_equal(process.info.name, "Café");
    assert_string_equal(process.info.command, "/app/Café -v");
    assert_string_equal(process.info.version, "9.0.4");
}

TEST(dead_and_stalled_sockets_hide_no_process_and_stay_in_place)
{
    mock_kill(mock_listen("dotnet-diagnostic-1-100-socket"));
    mock_listen("dotnet-diagnostic-1-101-socket");
    mock_start(mock_shop("dotnet-diagnostic-1-102-socket", 1, 1));
    mock_start(mock_shop("dotnet-diagnostic-1-103-socket", 1, 2));
    mock_start(mock_shop("another-program.socket", 1, 3));

    for (int round = 0; round < 2; round++) {
        struct discovery found = search();
        assert_int_equal(found.count, 2);
        struct error err = {0};
        discovery_append_obstacle(&found, &err);
        assert_mentions(err, "dotnet-diagnostic-1-101-socket did not answer");
        assert_null(strstr(err.detail, "-100-"));
        discovery_free(&found);
    }
    assert_int_equal(mock_count_files(), 5);
}

TEST(a_process_is_found_again_once_it_resumes)
{
    struct mock *paused = mock_shop("dotnet-diagnostic-1-100-socket", 1, 1);
    struct discovery found = search();
    assert_int_equal(found.count, 0);
    discovery_free(&found);
    mock_start(paused);
    assert_int_equal(the_process().info.pid, 1);
}

/* Offsets in a reply: the size, the command set, the pid's top byte, the command line's length. */
TEST(a_lying_socket_is_reported_and_not_listed)
{
    static const struct {
        size_t offset;
        uint8_t value;
    } lies[] = {{0, 'X'}, {14, 3}, {14, 30}, {15, 0xff}, {16, 4}, {17, 9}, {27, 0x80}, {47, 0xff}};
    for (size_t i = 0; i < COUNT_OF(lies); i++) {
        char name[64];
        snprintf(name, sizeof name, "dotnet-diagnostic-%zu-1-socket", i);
        struct mock *mock = mock_shop(name, i, (uint8_t)i);
        mock->replies[MOCK_INFO2].data[lies[i].offset] = lies[i].value;
        mock_start(mock);
    }
    struct discovery found;
    struct error err;
    assert_true(discovery_run((const char *[]){mock_folder}, 1, &found, &err));
    assert_int_equal(found.count, 0);
    discovery_explain(&found, &err);
    assert_mentions(err, "8 problems");
    assert_mentions(err, "gave no valid reply");
    discovery_free(&found);
}

TEST(a_reply_cut_short_anywhere_is_refused)
{
    struct writer whole = {0};
    mock_reply_info(&whole, (struct mock_identity){7, 1, "dotnet", "x64", "Shop", "8.0.15"});
    for (size_t size = IPC_HEADER_BYTES; size <= whole.size; size++) {
        struct runtime_info info;
        struct reader payload = reader_of(whole.data + IPC_HEADER_BYTES, size - IPC_HEADER_BYTES);
        assert_int_equal(ipc_parse_info(IPC_PROCESS_INFO2, payload, &info), size == whole.size);
    }
    mock_reply_environment(&whole, (const char *[]){"TMPDIRS=/no", "TMPDIR=/yes", NULL});
    for (size_t size = IPC_HEADER_BYTES; size <= whole.size; size++) {
        char value[PATH_MAX];
        struct reader payload = reader_of(whole.data + IPC_HEADER_BYTES, size - IPC_HEADER_BYTES);
        assert_int_equal(ipc_parse_variable(payload, "TMPDIR", value), size == whole.size);
        assert_string_equal(value, size == whole.size ? "/yes" : "");
    }
    writer_patch_u32(&whole, IPC_HEADER_BYTES, UINT32_MAX);
    assert_int_equal(ipc_reply_size(IPC_PROCESS_ENVIRONMENT, writer_contents(&whole)), 0);
    writer_free(&whole);
}

TEST(runtimes_too_old_to_name_themselves_are_listed_and_refused)
{
    mock_start(mock_listen("dotnet-diagnostic-3-1-socket"));
    struct mock *five = mock_listen("dotnet-diagnostic-5-1-socket");
    mock_reply_info(
        &five->replies[MOCK_INFO],
        (struct mock_identity){5, 1, "/usr/bin/dotnet /a/Old.dll -x", .architecture = "x64"});
    mock_start(five);

    struct discovery found = search();
    assert_int_equal(found.count, 2);
    assert_int_equal(found.processes[0].info.pid, 3);
    assert_string_equal(found.processes[1].info.name, "Old");
    struct error err;
    assert_false(attach_check(&found.processes[0].info, &err));
    assert_mentions(err, "runs on .NET 3");
    assert_false(attach_check(&found.processes[1].info, &err));
    assert_mentions(err, "runs on .NET 5");
    discovery_free(&found);
}

TEST(another_architecture_is_refused_before_anything_is_sent)
{
    struct dotnet_process process = {.info = {.architecture = "arm32", .version = "10.0.1"}};
    struct error err;
    assert_false(attach_profiler(&process, reader_of("ELF", 3), -1, &err));
    assert_mentions(err, "its architecture is arm32");
}

static struct mock *start_attachable(bool as_error, uint32_t hresult)
{
    struct mock *mock = mock_shop("dotnet-diagnostic-1-1-socket", 1, 1);
    mock_reply_environment(&mock->replies[MOCK_ENVIRONMENT],
                           (const char *[]){"SECRET=hunter2", "TMPDIR=/x/y", NULL});
    mock_reply_status(&mock->replies[MOCK_ATTACH], as_error, hresult);
    mock_start(mock);
    return mock;
}

TEST(attach_names_the_library_as_the_app_sees_it_and_then_removes_it)
{
    struct mock *mock = start_attachable(false, 0);
    struct dotnet_process process = the_process();
    struct error err;
    assert_true(attach_profiler(&process, reader_of("ELF", 3), -1, &err));

    struct reader request = reader_of(mock->attach_request, sizeof mock->attach_request);
    reader_bytes(&request, 4 + 16 + 4); /* the timeout, the CLSID and the path's length */
    for (const char *expected = "/x/y/libclrprobe-"; *expected; expected++)
        assert_int_equal(reader_u16(&request), *expected);
    assert_int_equal(mock_count_files(), 1);
}

TEST(each_refusal_is_told_in_words)
{
    static const struct {
        bool as_error;
        uint32_t hresult;
        const char *words;
    } refusals[] = {
        {true, 0x8013136a, "CORECLR_ENABLE_PROFILING=0"},
        {false, 0x8013136a, "another profiler"},
        {true, 0x80131515, "Native AOT"},
        {true, 0x8007007e, "does not see that folder as its /x/y"},
        {true, 0xa0c10018, "Too many open files"},
        {true, 0x80004005, "please report"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        start_attachable(refusals[i].as_error, refusals[i].hresult);
        struct dotnet_process process = the_process();
        struct error err;
        assert_false(attach_profiler(&process, reader_of("ELF", 3), -1, &err));
        assert_int_equal(err.kind, ERR_UNSUPPORTED);
        assert_mentions(err, refusals[i].words);
        assert_null(strstr(err.detail, "hunter2"));
        assert_int_equal(mock_count_files(), 1);
        assert_int_equal(mock_tear_down(NULL) | mock_set_up(NULL), 0);
    }
}

TEST(a_wait_on_a_stalled_socket_can_be_cancelled)
{
    mock_listen("dotnet-diagnostic-1-1-socket");
    int cancel_fd = eventfd(1, 0);
    struct ipc_call call;
    ipc_start(&call, mock_folder, "dotnet-diagnostic-1-1-socket", IPC_PROCESS_INFO2, NULL);
    ipc_wait(&call, 1, clock_deadline_ns(3600 * 1000), cancel_fd);
    assert_int_equal(call.state, IPC_STALLED);
    ipc_end(&call);
    close(cancel_fd);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        mock_test(a_reply_that_comes_byte_by_byte_describes_the_process),
        mock_test(dead_and_stalled_sockets_hide_no_process_and_stay_in_place),
        mock_test(a_process_is_found_again_once_it_resumes),
        mock_test(a_lying_socket_is_reported_and_not_listed),
        cmocka_unit_test(a_reply_cut_short_anywhere_is_refused),
        mock_test(runtimes_too_old_to_name_themselves_are_listed_and_refused),
        cmocka_unit_test(another_architecture_is_refused_before_anything_is_sent),
        mock_test(attach_names_the_library_as_the_app_sees_it_and_then_removes_it),
        mock_test(each_refusal_is_told_in_words),
        mock_test(a_wait_on_a_stalled_socket_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
