/* Preloaded into the agent, it keeps what a crash of the machine would be sure to leave. In the
 * folder MOCK_DISK, data/NAME is a file as it was last synced, and names/NAME says that its folder
 * was synced after it was made. While the file `stuck` is there, no sync returns. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct path {
    char text[PATH_MAX];
};

static struct path on_disk(const char *folder, const char *name)
{
    struct path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", getenv("MOCK_DISK"), folder, name);
    return path;
}

static void keep_names(DIR *folder)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        close(creat(on_disk("names/", entry->d_name).text, 0600));
    closedir(folder);
}

static void keep_data(const char *path)
{
    char draft[32];
    snprintf(draft, sizeof draft, "%d", gettid());
    int from = open(path, O_RDONLY), to = creat(on_disk("", draft).text, 0600);
    while (sendfile(to, from, NULL, 1 << 30) > 0) {
    }
    close(from);
    close(to);
    rename(on_disk("", draft).text, on_disk("data/", strrchr(path, '/') + 1).text);
}

__attribute__((visibility("default"))) int fsync(int fd)
{
    while (access(on_disk("", "stuck").text, F_OK) == 0) {
        close(creat(on_disk("", "waiting").text, 0600));
        usleep(10000);
    }
    char link[32], path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof path - 1) < 0)
        return -1;
    DIR *folder = opendir(path);
    if (folder)
        keep_names(folder);
    else
        keep_data(path);
    return 0;
}

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    return fsync(fildes);
}
