#include "profiler/shared/wire/channel.h"

#include "profiler/shared/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct frame_header {
    uint32_t payload_size, type, id;
};

union descriptor_space {
    struct cmsghdr header;
    uint8_t bytes[CMSG_SPACE(sizeof(int))];
};

static void close_keeping_errno(int fd)
{
    int saved = errno;
    if (fd >= 0)
        close(fd);
    errno = saved;
}

/* A socket's path holds 107 bytes, so a longer one goes through a descriptor of its folder. */
static bool make_address(const char *dir, const char *name, struct sockaddr_un *address,
                         int *dir_fd)
{
    const int room = sizeof address->sun_path;
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (snprintf(address->sun_path, room, "%s/%s", dir, name) < room)
        return true;
    *dir_fd = open(dir, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (*dir_fd < 0)
        return false;
    errno = ENAMETOOLONG;
    return snprintf(address->sun_path, room, "/proc/self/fd/%d/%s", *dir_fd, name) < room;
}

static int open_socket(const char *dir, const char *name, bool listening)
{
    enum {
        BACKLOG = 16
    };
    struct sockaddr_un address;
    int dir_fd = -1;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool ready = fd >= 0 && make_address(dir, name, &address, &dir_fd);
    if (ready && listening)
        ready =
            bind(fd, (struct sockaddr *)&address, sizeof address) == 0 && listen(fd, BACKLOG) == 0;
    else if (ready)
        ready = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close_keeping_errno(dir_fd);
    if (!ready)
        close_keeping_errno(fd);
    return ready ? fd : -1;
}

int channel_listen(const char *dir, const char *name)
{
    return open_socket(dir, name, true);
}

int channel_connect(const char *dir, const char *name)
{
    return open_socket(dir, name, false);
}

bool channel_wait(int fd, short events, struct channel_limit limit, struct error *err)
{
    for (;;) {
        struct pollfd fds[] = {{fd, events, 0}, {limit.cancel_fd, POLLIN, 0}};
        int ready = poll(fds, COUNT_OF(fds), clock_ms_until(limit.deadline_ns));
        if (ready < 0 && errno != EINTR)
            return error_set(err, ERR_INTERNAL, "poll failed: %s", strerror(errno));
        if (fds[0].revents)
            return true;
        if (fds[1].revents)
            return error_set(err, ERR_TIMEOUT, "the wait was cancelled");
        if (clock_monotonic_ns() >= limit.deadline_ns)
            return error_set(err, ERR_TIMEOUT, "no answer in time");
    }
}

void message_clear(struct message *message)
{
    writer_free(&message->payload);
    close_keeping_errno(message->fd);
    *message = MESSAGE_EMPTY;
}

/* Decides what follows a call that moved no bytes. True means try again. */
static bool recover(int socket, ssize_t result, short events, struct channel_limit limit,
                    struct error *err)
{
    if (result == 0 || errno == EPIPE || errno == ECONNRESET)
        return error_set(err, ERR_NOT_FOUND, "the connection was closed");
    if (errno != EAGAIN && errno != EINTR)
        return error_set(err, ERR_INTERNAL, "the connection failed: %s", strerror(errno));
    return channel_wait(socket, events, limit, err);
}

static bool send_all(int socket, struct iovec rest, int fd, struct channel_limit limit,
                     struct error *err)
{
    while (rest.iov_len > 0) {
        union descriptor_space space = {0};
        struct msghdr packet = {.msg_iov = &rest, .msg_iovlen = 1};
        if (fd >= 0) {
            space.header = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
            memcpy(space.bytes + CMSG_LEN(0), &fd, sizeof fd);
            packet.msg_control = &space;
            packet.msg_controllen = sizeof space;
        }
        ssize_t sent = sendmsg(socket, &packet, MSG_NOSIGNAL);
        if (sent > 0) {
            rest = (struct iovec){(uint8_t *)rest.iov_base + sent, rest.iov_len - (size_t)sent};
            fd = -1;
        } else if (!recover(socket, sent, POLLOUT, limit, err)) {
            return false;
        }
    }
    return true;
}

bool channel_send(int socket, const struct message *message, struct channel_limit limit,
                  struct error *err)
{
    const struct writer *payload = &message->payload;
    if (payload->failed)
        return error_out_of_memory(err);
    if (payload->size > CHANNEL_MAX_PAYLOAD_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a message of %zu bytes is too large", payload->size);
    struct frame_header header = {(uint32_t)payload->size, message->type, message->id};
    return send_all(socket, (struct iovec){&header, sizeof header}, message->fd, limit, err) &&
           send_all(socket, (struct iovec){payload->data, payload->size}, -1, limit, err);
}

/* Keeps the first descriptor and closes any others, so that a peer cannot leak them into us. */
static void take_descriptors(const struct msghdr *packet, const union descriptor_space *space,
                             int *kept)
{
    if (packet->msg_controllen < CMSG_LEN(0) || space->header.cmsg_type != SCM_RIGHTS)
        return;
    for (size_t at = CMSG_LEN(0); at + sizeof(int) <= space->header.cmsg_len; at += sizeof(int)) {
        int fd;
        memcpy(&fd, space->bytes + at, sizeof fd);
        if (*kept < 0)
            *kept = fd;
        else
            close(fd);
    }
}

static bool receive_all(int socket, struct iovec rest, int *fd, struct channel_limit limit,
                        struct error *err)
{
    while (rest.iov_len > 0) {
        union descriptor_space space = {0};
        struct msghdr packet = {.msg_iov = &rest,
                                .msg_iovlen = 1,
                                .msg_control = &space,
                                .msg_controllen = sizeof space};
        ssize_t got = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);
        if (got > 0) {
            take_descriptors(&packet, &space, fd);
            rest = (struct iovec){(uint8_t *)rest.iov_base + got, rest.iov_len - (size_t)got};
        } else if (!recover(socket, got, POLLIN, limit, err)) {
            return false;
        }
    }
    return true;
}

bool channel_receive(int socket, struct message *message, struct channel_limit limit,
                     struct error *err)
{
    message_clear(message);
    struct frame_header header = {0};
    if (!receive_all(socket, (struct iovec){&header, sizeof header}, &message->fd, limit, err))
        return false;
    if (header.payload_size > CHANNEL_MAX_PAYLOAD_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a message of %u bytes is too large",
                         header.payload_size);
    message->type = header.type;
    message->id = header.id;
    uint8_t *payload = writer_extend(&message->payload, header.payload_size);
    if (!payload)
        return error_out_of_memory(err);
    return receive_all(socket, (struct iovec){payload, header.payload_size}, &message->fd, limit,
                       err);
}
