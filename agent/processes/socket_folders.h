/* Where runtimes put their diagnostics sockets, and what they call them. */
#pragma once

#include "profiler/shared/base/writer.h"

#include <time.h>

#define SOCKET_NAME_PREFIX "dotnet-diagnostic-"

enum {
    SOCKET_NAME_MIN_BYTES =
        sizeof "dotnet-diagno" - 1 /* with less room a runtime makes no socket */
};

/* True for a runtime's socket's name, also where a long TMPDIR has made it cut the name short. */
bool socket_name_fits(const char *name);

/* Where a runtime with this TMPDIR (NULL when it is not set) puts its socket. */
const char *socket_folder_for(const char *tmpdir);

/* Appends, each with its final zero: our own temporary folder, then those of the visible
 * processes, reached through /proc where they differ from what we see. No folder comes twice. */
void socket_folders_default(struct writer *paths);

/* Returns a non-blocking socket, or -1. Out of descriptors it rests first, or a loop would spin. */
int socket_accept(int listener);

/* A killed program leaves its socket behind. This removes the file if it is one on which nothing
 * listens, and was made no later than `made_by`. */
void socket_remove_if_dead(const char *folder, const char *name, time_t made_by);
