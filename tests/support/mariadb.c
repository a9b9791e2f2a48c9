#include "tests/support/mariadb.h"

#include "tests/support/fixture.h"

#include <sys/stat.h>
#include <unistd.h>

#define DEBIAN_PROGRAM "/usr/sbin/mariadbd" /* not on an ordinary user's PATH */

/* With no accounts and no InnoDB it needs no system tables, whose making takes seconds. An empty
 * folder is a database. */
struct mariadb *mariadb_start(void)
{
    struct mariadb *mariadb = fixture_allocate(sizeof *mariadb);
    const char *folder = fixture_folder("mariadb"), *socket = textf("%s/socket", folder);
    assert_int_equal(mkdir(textf("%s/test", folder), 0700), 0);
    mariadb->query_log_path = textf("%s/queries.log", folder);

    const char *const *command =
        LIST(access(DEBIAN_PROGRAM, X_OK) == 0 ? DEBIAN_PROGRAM : "mariadbd", "--no-defaults",
             "--skip-networking", "--skip-grant-tables", "--skip-innodb",
             "--default-storage-engine=MyISAM", "--datadir", folder, "--tmpdir", folder, "--socket",
             socket, "--general-log", "--general-log-file", mariadb->query_log_path);
    mariadb->server =
        child_start(.command = list_join(command, geteuid() == 0 ? LIST("--user=root") : NULL),
                    .log_output = true);
    child_await_log(mariadb->server, "ready for connections");
    mariadb->connection_string =
        textf("Server=%s;Protocol=Unix;User ID=tester;Database=test;SslMode=None", socket);
    return mariadb;
}
