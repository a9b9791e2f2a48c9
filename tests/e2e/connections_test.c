/* Connections that are held open while nothing happens on them. */
#include "tests/support/e2e.h"
#include "tests/support/shell.h"

#include <netinet/in.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    IDLERS = 2000,
    FOLLOWERS = 50,
    EVENTS = 4000, /* more than a follower's socket buffers hold */
    MAX_MEMORY_KIB = 64000000 / 1024
};

static void close_all(void *object)
{
    for (const int *fd = object; *fd > 0; fd++)
        close(*fd);
}

/* Every other one sends the start of a TLS handshake. */
static const int *open_idlers(uint16_t port)
{
    struct rlimit files;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &files), 0);
    files.rlim_cur = files.rlim_max;
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &files), 0);

    static const uint8_t hello[] = {22, 3, 1, 2, 0, 1, 0};
    struct sockaddr_in agent = {AF_INET, htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int *fds = fixture_own(close_all, fixture_allocate((IDLERS + 1) * sizeof *fds));
    for (size_t i = 0; i < IDLERS; i++) {
        fds[i] = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
        assert_int_equal(connect(fds[i], (struct sockaddr *)&agent, sizeof agent), 0);
        if (i % 2)
            send(fds[i], hello, sizeof hello, MSG_NOSIGNAL);
    }
    return fds;
}

/* Returns the sum of the numbers that the command prints. */
static long sum_of(struct sidecar *sidecar, const char *command)
{
    return strtol(shell_with(sidecar, "%s | awk '{ sum += $1 } END { print sum }'", command), NULL,
                  10);
}

static void check_memory(struct sidecar *sidecar, uint16_t port)
{
    const char *queues = textf("ss -tmnH 'sport = :%u' | grep -oP '[(,][rw]\\K[0-9]+'", port);
    const char *peak = textf("grep -oP 'VmHWM:\\s*\\K[0-9]+' /proc/%d/status", sidecar->child->pid);
    long queued_kib = sum_of(sidecar, queues) / 1024, peak_kib = sum_of(sidecar, peak);
    print_message("peak RSS %ld KiB, socket queues %ld KiB\n", peak_kib, queued_kib);
#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__ || defined EMULATED
    peak_kib = 0; /* mostly the sanitizer's, or qemu's */
#endif
    assert_in_range(queued_kib, FOLLOWERS, MAX_MEMORY_KIB / 4);
    assert_in_range(peak_kib + queued_kib, 0, MAX_MEMORY_KIB);
}

TEST(idle_half_open_dripping_and_stalled_clients_hold_nobody_up)
{
    struct app *app = app_start("idle");
    struct sidecar *sidecar = sidecar_start(app);
    uint16_t port = (uint16_t)strtoul(strrchr(sidecar->url, ':') + 1, NULL, 10);
    struct capture *flood = capture_start(sidecar,
                                          "{'methods':'Twice','duration':'1h',"
                                          "'max_events':%d,'max_per_second':10000000}",
                                          EVENTS);
    struct http_reply *follower = NULL;
    for (int i = 0; i < FOLLOWERS; i++)
        follower = sidecar_open(sidecar, "GET", textf("%s/events?follow=true", flood->path), NULL);
    for (int i = 0; i < EVENTS; i++)
        app_expect(app, "Twice 1", "2");
    capture_await_end(flood);

    const int *idlers = open_idlers(port);
    struct child *dripper =
        child_start(.command = LIST("openssl", "s_client", "-brief", "-crlf", "-connect",
                                    strrchr(sidecar->url, '/') + 1));
    child_await_log(dripper, "CONNECTION ESTABLISHED");
    child_write_line(dripper, "GET /healthz HTTP/1.1");

    sidecar_get(sidecar, "/healthz");
    child_write_line(dripper, "Host: localhost");
    struct capture *capture = capture_start(sidecar, "{'methods':'Twice'}");
    app_expect(app, "Twice 21", "42");
    assert_json_has(capture_finish(capture), "", "[{'return':42}]");
    check_memory(sidecar, port);

    char byte;
    assert_int_equal(recv(idlers[0], &byte, 1, MSG_DONTWAIT), 0); /* pushed out */
    for (int seq = 1; seq <= EVENTS; seq++)
        assert_int_equal(doc_integer(doc_parse(http_read_line(follower)), "seq"), seq);
}

TEST(what_keeps_a_quiet_stream_alive_spoils_no_format)
{
    struct sidecar *sidecar = sidecar_start(app_start("idle"));
    struct capture *capture =
        capture_start(sidecar, "{'kind':'stacks','samples':2,'interval':'1h','duration':'1h'}");
    /* Not through `api`, which adds the status. */
    const char *script =
        "get() { curl -N --cacert cert.pem -H \"Authorization: Bearer $token\" -o $1 "
        "\"$url$path/report?wait=true&format=$1\"; }\n"
        "get json & get pprof &\n"
        "until [[ -s json && -s pprof ]]; do sleep 0.2; done\n"
        "api $path/stop -X POST >/dev/null; wait\n"
        "go tool pprof -top pprof";
    assert_contains(shell_with(sidecar, "path=%s\n%s", capture->path, script), "Commands.Serve");
    const char *report = fixture_read_file(textf("%s/json", sidecar->data_dir));
    assert_int_equal(report[0], '\n');
    assert_json(doc_parse(report), "samples", "1");
}

E2E_MAIN(e2e_test(idle_half_open_dripping_and_stalled_clients_hold_nobody_up),
         e2e_test(what_keeps_a_quiet_stream_alive_spoils_no_format))
