/* A MariaDB server of the test's own, which listens only on a socket in its own folder. */
#pragma once

#include "tests/support/child.h"

struct mariadb {
    struct child *server;
    const char *connection_string; /* for MySqlConnector */
    const char *query_log_path;    /* holds each statement that it has been sent */
};

/* Returns once it takes connections. */
struct mariadb *mariadb_start(void);
