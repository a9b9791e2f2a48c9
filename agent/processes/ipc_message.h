/* The messages of .NET's diagnostics IPC protocol, version 1, as bytes. No I/O happens here, and
 * nothing in a reply is trusted. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

#include <limits.h>
#include <stdlib.h>

enum {
    IPC_HEADER_BYTES = 20,
    IPC_GUID_BYTES = 16,
    IPC_MAX_ENVIRONMENT_BYTES = 16 << 20
};

/* The command set is the high byte. */
enum ipc_command {
    IPC_STOP_TRACING = 0x0201,
    IPC_COLLECT_TRACING2 = 0x0203,
    IPC_ATTACH_PROFILER = 0x0301,
    IPC_SET_STARTUP_PROFILER = 0x0302,
    IPC_PROCESS_INFO = 0x0400, /* since .NET 5 */
    IPC_RESUME_RUNTIME = 0x0401,
    IPC_PROCESS_ENVIRONMENT = 0x0402,
    IPC_PROCESS_INFO2 = 0x0404 /* since .NET 6 */
};

#define IPC_UNKNOWN_COMMAND UINT32_C(0x80131385)

/* Text is valid UTF-8, cut to fit, and may hold control characters. */
struct runtime_info {
    uint8_t cookie[IPC_GUID_BYTES];
    uint64_t pid;          /* in the app's own PID namespace */
    char command[2048];    /* the command line */
    char architecture[16]; /* "x64", "arm64" */
    char name[256];        /* the entry assembly */
    char version[64];      /* "8.0.15" */
};

static inline long runtime_major_version(const struct runtime_info *info)
{
    return strtol(info->version, NULL, 10);
}

struct ipc_reply {
    uint32_t hresult;      /* not zero when the runtime refused the command */
    struct reader payload; /* with the bytes that continue it, if any */
};

/* A request is begin, its payload, and end. It fails the writer above the protocol's 64 KiB. */
void ipc_request_begin(struct writer *out, enum ipc_command command);
void ipc_request_end(struct writer *out);
void ipc_put_string(struct writer *out, const char *text);

/* The size of the whole reply to `command`, as far as the bytes received so far tell. Receive up
 * to that size and ask again, until it stops growing. Zero when the bytes are no reply. */
size_t ipc_reply_size(enum ipc_command command, struct reader received);

/* Takes a whole reply. `out` points into its bytes. */
MUST_USE bool ipc_parse_reply(struct reader bytes, struct ipc_reply *out);

/* For both info commands. The older one leaves the name and the version empty. */
MUST_USE bool ipc_parse_info(enum ipc_command command, struct reader payload,
                             struct runtime_info *out);

/* Copies one variable's value from the reply to IPC_PROCESS_ENVIRONMENT; "" if it is not set. */
MUST_USE bool ipc_parse_variable(struct reader payload, const char *name, char value[PATH_MAX]);
