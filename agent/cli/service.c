#include "agent/cli/service.h"

#include "agent/cli/profiler_library.h"
#include "agent/recording/fields.h"
#include "agent/support/file.h"
#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/wire/channel.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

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

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

struct agent_options service_options(const struct flags *flags)
{
    return (struct agent_options){.socket_dirs = flags->values[FLAG_SOCKET_DIR],
                                  .redact = flags->values[FLAG_REDACT],
                                  .unredact = flags->values[FLAG_UNREDACT],
                                  .symbol_dirs = flags->values[FLAG_SYMBOLS],
                                  .no_symbols = flags_is_on(flags, FLAG_NO_SYMBOLS),
                                  .diagnostic_port = flags_value(flags, FLAG_DIAGNOSTIC_PORT),
                                  .profiler_library = profiler_library()};
}

static void remove_socket(const struct service *service)
{
    char path[PATH_MAX];
    struct error ignored;
    if (file_join(path, service->data_folder, SERVICE_SOCKET_NAME, &ignored))
        unlink(path);
}

/* Some shared volumes can hold no socket, and HTTPS works without it. */
static bool open_local_socket(struct service *service, struct error *err)
{
    remove_socket(service); /* a killed agent's */
    service->local_fd = channel_listen(service->data_folder, SERVICE_SOCKET_NAME);
    if (service->local_fd >= 0)
        return true;
    error_set(err, ERR_UNSUPPORTED, "cannot make a socket in the data folder %s: %s",
              service->data_folder, strerror(errno));
    if (service->listener.fd < 0)
        return error_append(err, "; choose another with --data-dir");
    log_line("%s; commands will need --agent", err->detail);
    return true;
}

static bool open_credentials(struct service *service, const struct flags *flags, struct error *err)
{
    if (credential_files_find(&service->files, flags, err) &&
        credential_files_provide(&service->files, flags, service->listener.host, err))
        service->credentials = credentials_open(&service->files.paths, err);
    return service->credentials;
}

/* The agent comes first because it locks the data folder against a second one. */
bool service_start(struct service *service, const struct flags *flags, const char *data_folder,
                   struct listener listener, struct error *err)
{
    tune_process();
    /* Blocked before any thread starts, they reach only our sigtimedwait. */
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    *service = (struct service){
        .listener = listener, .agent_options = service_options(flags), .local_fd = -1};
    snprintf(service->data_folder, sizeof service->data_folder, "%s", data_folder);
    service->agent_options.data_dir = service->data_folder;
    service->agent_options.runs_rules = listener.fd >= 0;
    service->agent_options.rules_file = flags_value(flags, FLAG_RULES);
    const char *history = flags_value(flags, FLAG_HISTORY);
    if (history && service->agent_options.runs_rules)
        service->agent_options.history_ms = (int64_t)fields_parse_duration_ms(history);
    if (flags_parse_size(flags_value(flags, FLAG_MAX_STORE),
                         &service->agent_options.max_store_bytes, err))
        service->agent = agent_open(&service->agent_options, err);
    if (service->agent && open_local_socket(service, err) &&
        (listener.fd < 0 || open_credentials(service, flags, err)))
        service->server =
            server_start(service->agent, service->credentials, listener.fd, service->local_fd, err);
    return service->server;
}

void service_run(struct service *service)
{
    sigset_t signals = stop_signals();
    struct timespec interval = clock_timespec(SERVER_TEND_MS * NS_PER_MS);
    while (sigtimedwait(&signals, NULL, &interval) < 0) {
        server_tend(service->server);
        give_back_memory();
    }
}

void service_stop(struct service *service)
{
    if (service->agent)
        agent_shut_down(service->agent);
    server_stop(service->server);
    if (service->local_fd >= 0) {
        remove_socket(service);
        close(service->local_fd);
    }
    agent_close(service->agent);
    credentials_close(service->credentials);
    if (service->listener.fd >= 0)
        close(service->listener.fd);
}
