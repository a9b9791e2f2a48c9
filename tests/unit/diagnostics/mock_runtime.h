/* Diagnostics sockets that answer as a test says, in a folder of the test's own. Messages are built
 * here from the protocol's document, with none of the client's code. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <pthread.h>

enum mock_command {
    MOCK_INFO,
    MOCK_INFO2,
    MOCK_ENVIRONMENT,
    MOCK_ATTACH,
    MOCK_COMMAND_COUNT
};

struct mock {
    /* Set these before mock_start. A command with an empty reply is unknown to it. */
    struct writer replies[MOCK_COMMAND_COUNT];
    bool dribbles; /* sends a byte at a time */

    uint8_t attach_request[8192]; /* the last one's payload; read it after the call has returned */
    int listener;
    pthread_t thread;
    bool started;
};

/* For cmocka: they make and remove mock_folder, and stop the mocks. */
int mock_set_up(void **state);
int mock_tear_down(void **state);
extern char mock_folder[];
#define mock_test(function) cmocka_unit_test_setup_teardown(function, mock_set_up, mock_tear_down)

/* Listens, and so is stalled until it is started. */
struct mock *mock_listen(const char *socket_name);
void mock_start(struct mock *mock);
/* Leaves its socket's file behind, as a killed process does. */
void mock_kill(struct mock *mock);

struct mock_identity {
    uint64_t pid;
    uint8_t cookie; /* its first byte; the others count up from 1 */
    const char *command, *architecture, *name, *version; /* Latin-1; the last two only for INFO2 */
};

void mock_reply_info(struct writer *out, struct mock_identity identity);
/* `variables` ends with NULL. */
void mock_reply_environment(struct writer *out, const char *const *variables);
void mock_reply_status(struct writer *out, bool as_error, uint32_t hresult);

/* A .NET 8 app called Shop, not started yet. */
struct mock *mock_shop(const char *socket_name, uint64_t pid, uint8_t cookie);

/* The files in mock_folder. */
size_t mock_count_files(void);
