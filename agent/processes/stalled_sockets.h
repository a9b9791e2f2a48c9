/* Remembers, for a while, the sockets that let a search wait in vain, so that one paused process
 * does not slow every request about the others. Any thread may call. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

void stalled_sockets_add(const struct stat *socket);
bool stalled_sockets_has(const struct stat *socket);
