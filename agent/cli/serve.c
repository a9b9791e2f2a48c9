#include "agent/cli/serve.h"

#include "agent/cli/credential_files.h"
#include "agent/cli/data_folder.h"
#include "agent/cli/profiler_library.h"
#include "api/http/listener.h"
#include "api/security/credentials.h"
#include "api/server.h"
#include "profiler/shared/base/clock.h"

#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* What `serve` prints once it listens: its address, and a curl command that works as it stands. */

/* As one word for a POSIX shell. */
static void write_word(struct writer *out, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/.:_-";
    const char *quote = text[strspn(text, plain)] ? "'" : "";
    writer_text(out, quote);
    for (; *text; text++) {
        if (*text == '\'')
            writer_text(out, "'\\''");
        else
            writer_u8(out, (uint8_t)*text);
    }
    writer_text(out, quote);
}

struct address {
    char text[TLS_NAME_BYTES + 64];
};

static struct address spell(const char *before, const char *host, unsigned port, const char *after)
{
    struct address address;
    bool ipv6 = strchr(host, ':');
    snprintf(address.text, sizeof address.text, "%s%s%s%s:%u%s", before, ipv6 ? "[" : "", host,
             ipv6 ? "]" : "", port, after);
    return address;
}

/* A certificate that the operator gave may be only for names that lead elsewhere, or nowhere. */
static void write_target(struct writer *out, const struct listener *listener,
                         struct credentials *credentials)
{
    char name[TLS_NAME_BYTES];
    struct tls_keys *keys = credentials_tls_keys(credentials);
    tls_keys_choose_name(keys, listener->host, name);
    tls_keys_release(keys);
    if (strcmp(name, listener->host) != 0) {
        struct address real = spell("::", listener->host, listener->port, "");
        writer_text(out, "--connect-to ");
        write_word(out, real.text);
        writer_u8(out, ' ');
    }
    struct address url = spell("https://", name, listener->port, "/v1/processes");
    write_word(out, url.text);
}

static void greeting_print(const struct listener *listener, const struct credential_paths *paths,
                           struct credentials *credentials)
{
    struct writer out = {0};
    struct address page = spell("https://", listener->host, listener->port, "");
    writer_format(&out, "clrprobe " CLRPROBE_VERSION " is listening on %s\n", page.text);
    writer_text(&out, "Open that address in a browser, and paste the token from ");
    write_word(&out, paths->tokens[SCOPE_FULL]);
    writer_text(&out, ".\nTo list the .NET processes that it sees:\n\n  curl --cacert ");
    write_word(&out, paths->chain);
    if (paths->client_authorities)
        writer_text(&out, " --cert CLIENT_CERT --key CLIENT_KEY");
    writer_text(&out, " -H \"Authorization: Bearer $(cat ");
    write_word(&out, paths->tokens[SCOPE_FULL]);
    writer_text(&out, ")\" ");
    write_target(&out, listener, credentials);
    printf("%s\n\n", writer_as_text(&out));
    fflush(stdout);
    writer_free(&out);
}

struct service {
    char data_folder[PATH_MAX];
    struct listener listener;
    struct credential_files files;
    struct credentials *credentials;
    struct agent_options agent_options;
    struct agent *agent;
    struct server *server;
};

static void tune_process(void)
{
    /* A follower holds a socket, a wake-up descriptor and a database's files. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
    /* A limit on file size should end a capture, as a full disk does, and not the agent. */
    signal(SIGXFSZ, SIG_IGN);
#ifdef M_ARENA_MAX
    /* glibc would reserve 64 MB for each of eight arenas a core, which our threads don't need. */
    mallopt(M_ARENA_MAX, 2);
    /* Left alone, this threshold rises in a flood, and glibc then keeps the flood's buffers. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
#endif
}

/* glibc keeps what a search, a flood or a crowd of connections has freed, and a container is
 * charged for it. */
static void give_back_memory(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

/* Blocked before any thread starts, they reach only our sigtimedwait. */
static sigset_t block_stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    return signals;
}

/* The agent comes before the credentials because it locks the data folder against a second one. */
static bool start(struct service *service, const struct flags *flags, struct error *err)
{
    if (!listener_open(&service->listener, flags_value(flags, FLAG_LISTEN), err) ||
        !data_folder_prepare(flags_value(flags, FLAG_DATA_DIR), service->data_folder, err) ||
        !credential_files_find(&service->files, flags, err))
        return false;
    service->agent_options =
        (struct agent_options){.data_dir = service->data_folder,
                               .socket_dirs = flags->values[FLAG_SOCKET_DIR],
                               .redact = flags->values[FLAG_REDACT],
                               .unredact = flags->values[FLAG_UNREDACT],
                               .symbol_dirs = flags->values[FLAG_SYMBOLS],
                               .no_symbols = flags_is_on(flags, FLAG_NO_SYMBOLS),
                               .diagnostic_port = flags_value(flags, FLAG_DIAGNOSTIC_PORT),
                               .profiler_library = profiler_library()};
    if (!flags_parse_size(flags_value(flags, FLAG_MAX_STORE),
                          &service->agent_options.max_store_bytes, err))
        return false;
    service->agent = agent_open(&service->agent_options, err);
    if (!service->agent ||
        !credential_files_provide(&service->files, flags, service->listener.host, err))
        return false;
    service->credentials = credentials_open(&service->files.paths, err);
    if (service->credentials)
        service->server =
            server_start(service->agent, service->credentials, service->listener.fd, err);
    return service->server;
}

static void stop(struct service *service)
{
    if (service->agent)
        agent_shut_down(service->agent);
    server_stop(service->server);
    agent_close(service->agent);
    credentials_close(service->credentials);
    if (service->listener.fd >= 0)
        close(service->listener.fd);
}

bool serve_run(const struct flags *flags, struct error *err)
{
    tune_process();
    sigset_t stop_signals = block_stop_signals();
    struct service service = {.listener.fd = -1};
    bool ok = start(&service, flags, err);
    if (ok) {
        greeting_print(&service.listener, &service.files.paths, service.credentials);
        struct timespec interval = clock_timespec(SERVER_TEND_MS * NS_PER_MS);
        while (sigtimedwait(&stop_signals, NULL, &interval) < 0) {
            server_tend(service.server);
            give_back_memory();
        }
    }
    stop(&service);
    return ok;
}
