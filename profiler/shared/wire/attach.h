/* What the agent and the profiler agree on before they can talk. */
#pragma once

#include <stdint.h>
#include <stdio.h>

enum {
    COOKIE_BYTES = 16,
    PROFILER_SOCKET_NAME_BYTES = 64,
};

/* {8F2C6B1E-5D47-4A93-B0C8-7E1A94D3F265}, as a GUID lies in memory and in an IPC message. */
#define PROFILER_CLSID_BYTES                                                                       \
    {                                                                                              \
        0x1e, 0x6b, 0x2c, 0x8f, 0x47, 0x5d, 0x93, 0x4a, 0xb0, 0xc8, 0x7e, 0x1a, 0x94, 0xd3, 0xf2,  \
            0x65                                                                                   \
    }

/* The same GUID with a last byte one higher asks for a notification-only profiler. The runtime asks
 * which kind we are before it hands over any client data. */
#define OBSERVER_CLSID_LAST_BYTE 0x66
#define PROFILER_CLSID_TEXT "{8F2C6B1E-5D47-4A93-B0C8-7E1A94D3F265}"

/* At start-up there is no client data. It is read from a file with the library's name and this
 * suffix, if there is one. Otherwise this variable may name the agent's uid. */
#define STARTUP_SETTINGS_SUFFIX ".settings"
#define STARTUP_UID_VARIABLE "CLRPROBE_AGENT_UID"
/* The library of another profiler, which is loaded if the runtime asks us for its class. */
#define STARTUP_CHAIN_VARIABLE "CLRPROBE_CHAIN"
/* If this byte follows the data in that file, the app waits for MESSAGE_LET_START before it runs
 * any of its own code, or for LOADS_START_WAIT_MS. */
#define STARTUP_WAIT_MARK 'w'

/* AttachProfiler's client data. A longer one is accepted, so fields may be appended. */
struct attach_data {
    uint8_t cookie[COOKIE_BYTES]; /* the runtime's, as its ProcessInfo reply has it */
    uint32_t agent_uid;           /* admitted to the profiler's socket, beside the app's and root */
    char socket_dir[4096];        /* as the app sees it; ends with a zero byte */
};

/* When the profiler cannot start, AttachProfiler answers this with errno in the low 16 bits. */
#define ATTACH_ERRNO_HRESULT UINT32_C(0xa0c10000)

/* The profiler listens beside the runtime's socket, under a name made from the runtime's cookie,
 * so that an agent finds a resident profiler even where pids collide. */
static inline void profiler_socket_name(const uint8_t cookie[COOKIE_BYTES],
                                        char name[PROFILER_SOCKET_NAME_BYTES])
{
    char hex[2 * COOKIE_BYTES + 1];
    for (size_t i = 0; i < COOKIE_BYTES; i++)
        snprintf(hex + 2 * i, 3, "%02x", cookie[i]);
    snprintf(name, PROFILER_SOCKET_NAME_BYTES, "clrprobe-%s.socket", hex);
}
