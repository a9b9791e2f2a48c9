#include "tests/support/postgres.h"

#include "tests/support/fixture.h"

#include <glob.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define USER "tester"

/* Debian keeps the server's programs off the PATH. */
static const char *find_program(const char *name)
{
    glob_t found;
    if (glob(textf("/usr/lib/postgresql/*/bin/%s", name), 0, NULL, &found) != 0)
        return name;
    const char *path = textf("%s", found.gl_pathv[found.gl_pathc - 1]);
    globfree(&found);
    return path;
}

/* The server refuses to run as root, and another user could not reach the test's folder. In a user
 * namespace it has another id, while the files stay its own. */
static const char *const *as_ordinary_user(const char *const *command)
{
    return list_join(geteuid() == 0 ? LIST("unshare", "--map-user=1", "--map-group=1") : NULL,
                     command);
}

static const char *const *psql_command(const struct postgres *postgres)
{
    return list_join(LIST(find_program("psql"), "--no-psqlrc", "--quiet", "--tuples-only",
                          "--no-align", "--set=ON_ERROR_STOP=1", "--host", postgres->folder,
                          "--port=5432", "--username", USER, "postgres"),
                     NULL);
}

/* SIGKILL would leave its workers, which are in sessions of their own, and its shared memory. */
static void shut_down(void *object)
{
    struct child *server = object;
    siginfo_t info;
    if (!child_has_ended(server) && kill(server->pid, SIGQUIT) == 0)
        waitid(P_PID, server->pid, &info, WEXITED | WNOWAIT);
}

struct postgres *postgres_start(void)
{
    struct postgres *postgres = fixture_allocate(sizeof *postgres);
    const char *folder = postgres->folder = fixture_folder("postgres");
    child_run(.command = as_ordinary_user(LIST(find_program("initdb"), "--no-sync", "--no-locale",
                                               "--encoding=UTF8", "--auth=trust", "--username",
                                               USER, folder)));
    postgres->server =
        child_start(.command = as_ordinary_user(
                        LIST(find_program("postgres"), "-D", folder, "-k", folder, "--port=5432",
                             "--listen_addresses=", "--fsync=off", "--shared_buffers=16MB",
                             "--dynamic_shared_memory_type=mmap", "--log_min_messages=log")),
                    .log_output = true);
    fixture_own(shut_down, postgres->server);
    child_await_log(postgres->server, "ready to accept connections");
    postgres->connection_string =
        textf("Host=%s;Port=5432;Username=" USER ";Database=postgres", folder);
    return postgres;
}

const char *postgres_run(const struct postgres *postgres, const char *sql)
{
    return child_run(.command = list_join(psql_command(postgres), LIST("--command", sql)));
}

void postgres_lock_table(const struct postgres *postgres, const char *table, int wait_ms)
{
    struct child *psql = child_start(.command = psql_command(postgres));
    child_write_line(psql, textf("BEGIN; LOCK TABLE %s; SELECT 'locked';", table));
    assert_string_equal(child_read_line(psql), "locked");
    child_write_line(psql, textf("DO $$ BEGIN"
                                 "  WHILE NOT EXISTS (SELECT FROM pg_locks"
                                 "      WHERE relation = '%s'::regclass AND NOT granted) LOOP"
                                 "    PERFORM pg_sleep(0.005);"
                                 "  END LOOP;"
                                 "  PERFORM pg_sleep(%d / 1000.0);"
                                 "END $$; COMMIT;",
                                 table, wait_ms));
    child_close_input(psql);
}
