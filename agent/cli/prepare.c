#include "agent/cli/prepare.h"

#include "agent/cli/profiler_library.h"
#include "agent/support/file.h"
#include "profiler/shared/wire/attach.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The app may run as another user. A folder that was there keeps its mode. */
static bool make_folder(const char *path, struct error *err)
{
    if (access(path, F_OK) == 0)
        return true;
    if (!file_make_folders(path, err))
        return false;
    return chmod(path, 0755) == 0 ||
           error_set(err, ERR_INTERNAL, "cannot open up %s: %s", path, strerror(errno));
}

bool prepare_run(const struct invocation *invocation, struct error *err)
{
    const char *given = fields_text(invocation->values, "dir");
    char folder[PATH_MAX], path[PATH_MAX];
    struct reader library = profiler_library();
    if (strchr(given, '\n'))
        return error_set(err, ERR_INVALID, "the folder's name must fit on one line");
    /* The file is replaced, never rewritten, so an app that has the old one loaded goes on. */
    if (!file_make_absolute(folder, given, err) || !make_folder(folder, err) ||
        !file_join(path, folder, "libclrprobe.so", err) ||
        !file_write_private(path, library.next, library.left, err))
        return error_append(err, "; give a folder that this user can write and the app can read");
    if (chmod(path, 0444) != 0)
        return error_set(err, ERR_INTERNAL, "cannot make %s readable: %s", path, strerror(errno));

    /* Before .NET 11 only the first names are read. Since then the second win, so without them any
     * that the app already has would be mixed with ours. */
    static const char *const prefixes[] = {"CORECLR", "DOTNET"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        printf("%s_ENABLE_PROFILING=1\n%s_PROFILER=%s\n%s_PROFILER_PATH=%s\n", prefixes[i],
               prefixes[i], PROFILER_CLSID_TEXT, prefixes[i], path);
    printf("%s=%u\n", STARTUP_UID_VARIABLE, (unsigned)geteuid());
    return true;
}
