#include "tests/unit/diagnostics/mock_runtime.h"

#include "agent/processes/architecture.h"
#include "profiler/shared/wire/channel.h"
#include "tests/support/test.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    HEADER_BYTES = 20
};

static const char folder_template[] = "/tmp/clrprobe-mock-XXXXXX";
char mock_folder[sizeof folder_template];
static struct mock mocks[64];
static size_t mock_count;

static void put_header(struct writer *out, uint8_t id, size_t payload_bytes)
{
    writer_string(out, "DOTNET_IPC_V1");
    writer_u16(out, (uint16_t)(HEADER_BYTES + payload_bytes));
    writer_u8(out, 0xff);
    writer_u8(out, id);
    writer_u16(out, 0);
}

static void put_string(struct writer *out, const char *text)
{
    writer_u32(out, (uint32_t)strlen(text) + 1);
    do
        writer_u16(out, (uint8_t)*text);
    while (*text++);
}

void mock_reply_info(struct writer *out, struct mock_identity identity)
{
    struct writer payload = {0};
    writer_u64(&payload, identity.pid);
    for (uint8_t i = 0; i < 16; i++)
        writer_u8(&payload, i == 0 ? identity.cookie : i);
    put_string(&payload, identity.command);
    put_string(&payload, "Linux");
    put_string(&payload, identity.architecture);
    if (identity.name) {
        put_string(&payload, identity.name);
        put_string(&payload, identity.version);
    }
    writer_rewind(out, 0);
    put_header(out, 0, payload.size);
    writer_bytes(out, payload.data, payload.size);
    writer_free(&payload);
}

void mock_reply_environment(struct writer *out, const char *const *variables)
{
    struct writer block = {0};
    uint32_t count = 0;
    writer_u32(&block, 0);
    for (; variables[count]; count++)
        put_string(&block, variables[count]);
    writer_patch_u32(&block, 0, count);
    writer_rewind(out, 0);
    put_header(out, 0, 6);
    writer_u32(out, (uint32_t)block.size);
    writer_u16(out, 0);
    writer_bytes(out, block.data, block.size);
    writer_free(&block);
}

void mock_reply_status(struct writer *out, bool as_error, uint32_t hresult)
{
    writer_rewind(out, 0);
    put_header(out, as_error ? 0xff : 0, sizeof hresult);
    writer_u32(out, hresult);
}

static void answer(struct mock *mock, int fd)
{
    static const uint8_t codes[MOCK_COMMAND_COUNT][2] = {{4, 0}, {4, 4}, {4, 2}, {3, 1}};
    uint8_t header[HEADER_BYTES];
    if (recv(fd, header, sizeof header, MSG_WAITALL) != sizeof header)
        return;
    size_t rest = (size_t)(header[14] | header[15] << 8) - HEADER_BYTES;
    if (rest > 0)
        recv(fd, mock->attach_request, MIN_OF(rest, sizeof mock->attach_request), MSG_WAITALL);

    struct writer unknown = {0};
    mock_reply_status(&unknown, true, 0x80131385);
    const struct writer *reply = &unknown;
    for (size_t i = 0; i < MOCK_COMMAND_COUNT; i++)
        if (memcmp(header + 16, codes[i], 2) == 0 && mock->replies[i].size > 0)
            reply = &mock->replies[i];
    for (size_t at = 0, step = mock->dribbles ? 1 : reply->size; at < reply->size; at += step)
        send(fd, reply->data + at, step, MSG_NOSIGNAL);
    writer_free(&unknown);
}

static void *serve(void *object)
{
    struct mock *mock = object;
    for (int fd; (fd = accept(mock->listener, NULL, NULL)) >= 0; close(fd))
        answer(mock, fd);
    return NULL;
}

struct mock *mock_listen(const char *socket_name)
{
    assert_true(mock_count < COUNT_OF(mocks));
    struct mock *mock = &mocks[mock_count++];
    *mock = (struct mock){.listener = channel_listen(mock_folder, socket_name)};
    assert_int_equal(fcntl(mock->listener, F_SETFL, 0), 0);
    return mock;
}

struct mock *mock_shop(const char *socket_name, uint64_t pid, uint8_t cookie)
{
    struct mock *mock = mock_listen(socket_name);
    mock_reply_info(&mock->replies[MOCK_INFO2],
                    (struct mock_identity){pid, cookie, "dotnet Shop.dll", RUNTIME_ARCHITECTURE,
                                           "Shop", "8.0.15"});
    return mock;
}

void mock_start(struct mock *mock)
{
    assert_int_equal(pthread_create(&mock->thread, NULL, serve, mock), 0);
    mock->started = true;
}

void mock_kill(struct mock *mock)
{
    if (mock->listener < 0)
        return;
    shutdown(mock->listener, SHUT_RDWR);
    if (mock->started)
        pthread_join(mock->thread, NULL);
    close(mock->listener);
    mock->listener = -1;
}

static size_t visit_files(bool remove)
{
    size_t count = 0;
    DIR *dir = opendir(mock_folder);
    for (const struct dirent *entry; dir && (entry = readdir(dir));)
        count +=
            entry->d_name[0] != '.' && (!remove || unlinkat(dirfd(dir), entry->d_name, 0) == 0);
    if (dir)
        closedir(dir);
    return count;
}

size_t mock_count_files(void)
{
    return visit_files(false);
}

int mock_set_up(void **state)
{
    (void)state;
    memcpy(mock_folder, folder_template, sizeof folder_template);
    return mkdtemp(mock_folder) ? 0 : -1;
}

int mock_tear_down(void **state)
{
    (void)state;
    while (mock_count > 0) {
        struct mock *mock = &mocks[--mock_count];
        mock_kill(mock);
        for (size_t i = 0; i < MOCK_COMMAND_COUNT; i++)
            writer_free(&mock->replies[i]);
    }
    visit_files(true);
    return rmdir(mock_folder);
}
