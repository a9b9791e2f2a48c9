#include "agent/cli/data_folder.h"

#include "agent/processes/socket_folders.h"
#include "agent/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The XDG Base Directory Specification says to ignore a relative path in its variables. */
bool data_folder_find(const char *given, char path[PATH_MAX], struct error *err)
{
    if (given)
        return file_make_absolute(path, given, err);
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && state[0] == '/')
        return file_join(path, state, "clrprobe", err);
    if (home && home[0])
        return file_join(path, home, ".local/state/clrprobe", err);
    return error_set(err, ERR_INVALID, "neither XDG_STATE_HOME nor HOME is set");
}

static bool check_writable(const char *folder, char path[PATH_MAX], struct error *err)
{
    return (realpath(folder, path) && faccessat(AT_FDCWD, path, W_OK | X_OK, AT_EACCESS) == 0) ||
           error_set(err, ERR_INVALID, "cannot write to %s: %s", folder, strerror(errno));
}

bool data_folder_prepare(const char *given, char path[PATH_MAX], struct error *err)
{
    char folder[PATH_MAX];
    if (data_folder_find(given, folder, err) && file_make_folders(folder, err) &&
        check_writable(folder, path, err))
        return true;
    return error_append(err, "; choose a data folder that uid %u can write to with --data-dir",
                        geteuid());
}

/* Anybody could have made a folder of that name, or a link. */
static bool prepare_temporary(char path[PATH_MAX])
{
    char folder[PATH_MAX];
    struct stat status;
    struct error ignored;
    snprintf(folder, sizeof folder, "%s/clrprobe-uid-%u", socket_folder_for(getenv("TMPDIR")),
             geteuid());
    mkdir(folder, 0700);
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & 077) == 0 && check_writable(folder, path, &ignored);
}

bool data_folder_prepare_for_command(const char *given, char path[PATH_MAX], struct error *err)
{
    return data_folder_prepare(given, path, err) || (!given && prepare_temporary(path));
}
