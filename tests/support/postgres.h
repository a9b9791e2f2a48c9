/* A PostgreSQL server of the test's own, which listens only on a socket in its own folder. */
#pragma once

#include "tests/support/child.h"

struct postgres {
    struct child *server;
    const char *folder;            /* holds its socket */
    const char *connection_string; /* for Npgsql */
};

/* Returns once it takes connections. */
struct postgres *postgres_start(void);

/* Runs statements that must succeed, and returns their rows, a line each. */
const char *postgres_run(const struct postgres *postgres, const char *sql);

/* Returns once the table is locked. The lock is kept until a query has waited this long for it. */
void postgres_lock_table(const struct postgres *postgres, const char *table, int wait_ms);
