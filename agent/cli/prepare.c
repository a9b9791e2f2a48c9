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

/* It is a path in the app's container, so it need not exist here. */
static bool check_chained(const char *library, struct error *err)
{
    if (library[0] != '/' || strchr(library, '\n'))
        return error_set(err, ERR_INVALID,
                         "--chain takes the absolute path of the other profiler's library, as the "
                         "app has it in CORECLR_PROFILER_PATH");
    return strcmp(strrchr(library, '/'), "/libclrprobe.so") != 0 ||
           error_set(err, ERR_INVALID,
                     "--chain names clrprobe's own library; give that of the other profiler");
}

/* The other profiler's class id stays, and tells our library to load it. A path for one processor
 * wins over the general one, and the other profiler may have set any of them. */
static void print_variables(const char *prefix, const char *path, bool chains)
{
    if (chains)
        printf("%s_PROFILER_PATH_64=%s\n%s_PROFILER_PATH_ARM64=%s\n", prefix, path, prefix, path);
    else
        printf("%s_ENABLE_PROFILING=1\n%s_PROFILER=%s\n", prefix, prefix, PROFILER_CLSID_TEXT);
    printf("%s_PROFILER_PATH=%s\n", prefix, path);
}

bool prepare_run(const struct invocation *invocation, struct error *err)
{
    const char *given = fields_text(invocation->values, "dir");
    const char *chained = fields_text(invocation->values, "chain");
    char folder[PATH_MAX], path[PATH_MAX];
    struct reader library = profiler_library();
    if (strchr(given, '\n'))
        return error_set(err, ERR_INVALID, "the folder's name must fit on one line");
    if (chained && !check_chained(chained, err))
        return false;
    /* The file is replaced, never rewritten, so an app that has the old one loaded goes on. */
    if (!file_make_absolute(folder, given, err) || !make_folder(folder, err) ||
        !file_join(path, folder, "libclrprobe.so", err) ||
        !file_write_private(path, library.next, library.left, err))
        return error_append(err, "; give a folder that this user can write and the app can read");
    if (chmod(path, 0444) != 0)
        return error_set(err, ERR_INTERNAL, "cannot make %s readable: %s", path, strerror(errno));

    /* Before .NET 11 only the first names are read. Since then the second win, so without them any
     * that the app already has would be mixed with ours. */
    print_variables("CORECLR", path, chained);
    print_variables("DOTNET", path, chained);
    if (chained)
        printf("%s=%s\n", STARTUP_CHAIN_VARIABLE, chained);
    printf("%s=%u\n", STARTUP_UID_VARIABLE, (unsigned)geteuid());
    return true;
}
