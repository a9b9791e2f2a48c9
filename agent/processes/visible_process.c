#include "agent/processes/visible_process.h"

#include "agent/processes/diagnosis.h"
#include "agent/processes/socket_folders.h"
#include "agent/support/file.h"
#include "profiler/shared/base/unicode.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_FILE_BYTES = 2 << 20,
    MAX_THREADS_READ = 16 /* a runtime starts its own threads first */
};

struct proc_path {
    char text[64];
};

static struct proc_path proc_path(pid_t pid, const char *name)
{
    struct proc_path path;
    snprintf(path.text, sizeof path.text, "/proc/%d/%s", pid, name);
    return path;
}

/* Empty if it can't be read. The caller frees it. */
static struct writer read_proc(pid_t pid, const char *name)
{
    struct writer contents = {0};
    struct error err;
    struct proc_path path = proc_path(pid, name);
    if (!file_read(path.text, MAX_FILE_BYTES, &contents, &err))
        writer_rewind(&contents, 0);
    return contents;
}

static void list_numbers(const char *folder, size_t most, struct writer *pids)
{
    DIR *dir = opendir(folder);
    for (const struct dirent *entry; dir && most > 0 && (entry = readdir(dir));) {
        if (isdigit((unsigned char)entry->d_name[0])) {
            writer_u32(pids, (uint32_t)strtoul(entry->d_name, NULL, 10));
            most--;
        }
    }
    if (dir)
        closedir(dir);
}

void visible_process_list(struct writer *pids)
{
    list_numbers("/proc", SIZE_MAX, pids);
}

static const char *find_variable(const struct writer *environment, const char *name)
{
    size_t size = strlen(name);
    for (struct reader rest = writer_contents(environment); rest.left > 0 && !rest.failed;) {
        const char *entry = reader_string(&rest);
        if (strncmp(entry, name, size) == 0 && entry[size] == '=')
            return entry + size + 1;
    }
    return NULL;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* The direct path is better where it leads to the same place: it outlives that process. */
void visible_process_folder(pid_t pid, struct visible_folder *out)
{
    struct writer environment = read_proc(pid, "environ");
    const char *folder = socket_folder_for(find_variable(&environment, "TMPDIR"));
    bool absolute = folder[0] == '/';
    out->length_in_app = strlen(folder);
    snprintf(out->path, sizeof out->path, "/proc/%d/%s%s", pid, absolute ? "root" : "cwd/", folder);
    if (absolute && same_file(folder, out->path))
        snprintf(out->path, sizeof out->path, "%s", folder);
    writer_free(&environment);
}

/* Threads' names are open to every user, unlike a process's mappings. */
static bool has_runtime_thread(pid_t pid)
{
    struct writer threads = {0};
    struct proc_path folder = proc_path(pid, "task");
    list_numbers(folder.text, MAX_THREADS_READ, &threads);
    bool found = false;
    for (struct reader rest = writer_contents(&threads); rest.left > 0 && !rest.failed && !found;) {
        struct writer name = read_proc((pid_t)reader_u32(&rest), "comm");
        found = starts_with(writer_as_text(&name), ".NET ");
        writer_free(&name);
    }
    writer_free(&threads);
    return found;
}

/* The Native AOT compiler puts its code in a section of this name. */
static bool is_native_aot(pid_t pid)
{
    static const char section[] = "__managedcode";
    struct proc_path program = proc_path(pid, "exe");
    int fd = open(program.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    Elf64_Ehdr file;
    Elf64_Shdr table;
    char names[4096];
    ssize_t size = 0;
    if (pread(fd, &file, sizeof file, 0) == sizeof file &&
        pread(fd, &table, sizeof table, (off_t)(file.e_shoff + file.e_shstrndx * sizeof table)) ==
            sizeof table)
        size = pread(fd, names, MIN_OF(sizeof names, table.sh_size), (off_t)table.sh_offset);
    close(fd);
    return size > 0 && memmem(names, (size_t)size, section, sizeof section);
}

/* The last number on a line of /proc/PID/status: the id that files are checked against, or the pid
 * in the innermost namespace. */
static unsigned status_number(pid_t pid, const char *label)
{
    struct writer status = read_proc(pid, "status");
    const char *line = strstr(writer_as_text(&status), label);
    const char *last = line ? memrchr(line, '\t', strcspn(line + 1, "\n") + 1) : NULL;
    unsigned number = last ? (unsigned)strtoul(last, NULL, 10) : (unsigned)pid;
    writer_free(&status);
    return number;
}

/* A long TMPDIR makes the runtime cut the name short. */
static bool has_socket(const char *folder, unsigned own_pid)
{
    char prefix[64];
    size_t size = (size_t)snprintf(prefix, sizeof prefix, SOCKET_NAME_PREFIX "%u-", own_pid);
    bool found = false;
    DIR *dir = opendir(folder);
    for (const struct dirent *entry; dir && !found && (entry = readdir(dir));)
        found = socket_name_fits(entry->d_name) &&
                strncmp(entry->d_name, prefix, strnlen(entry->d_name, size)) == 0;
    if (dir)
        closedir(dir);
    return found;
}

static const char *find_off_switch(pid_t pid)
{
    static const char *const switches[] = {
        "DOTNET_EnableDiagnostics", "DOTNET_EnableDiagnostics_IPC", "COMPlus_EnableDiagnostics",
        "COMPlus_EnableDiagnostics_IPC"};
    struct writer environment = read_proc(pid, "environ");
    const char *found = NULL;
    for (size_t i = 0; i < COUNT_OF(switches) && !found; i++) {
        const char *value = find_variable(&environment, switches[i]);
        if (value && strcmp(value, "0") == 0)
            found = switches[i];
    }
    writer_free(&environment);
    return found;
}

static bool explain_silence(pid_t pid, const char *app, struct error *diagnosis)
{
    const char *off_switch = find_off_switch(pid);
    if (off_switch)
        return !diagnosis_diagnostics_off(app, off_switch, diagnosis);

    struct proc_path root = proc_path(pid, "root/");
    unsigned own_pid = status_number(pid, "\nNSpid:");
    struct stat status;
    if (stat(root.text, &status) != 0)
        return errno == EACCES && !has_socket(socket_folder_for(getenv("TMPDIR")), own_pid) &&
               !diagnosis_foreign_process(app, status_number(pid, "\nUid:"),
                                          status_number(pid, "\nGid:"), diagnosis);

    struct visible_folder folder;
    visible_process_folder(pid, &folder);
    if (has_socket(folder.path, own_pid))
        return false;
    if (folder.length_in_app + strlen("/") + SOCKET_NAME_MIN_BYTES >=
        sizeof((struct sockaddr_un){0}).sun_path)
        return !diagnosis_long_tmpdir(app, folder.length_in_app, diagnosis);
    return !diagnosis_missing_socket(app, folder.path, diagnosis);
}

bool visible_process_diagnose(pid_t pid, struct error *diagnosis)
{
    bool native = is_native_aot(pid);
    if (!native && !has_runtime_thread(pid))
        return false;
    char app[64];
    struct writer name = read_proc(pid, "comm");
    const char *text = writer_as_text(&name);
    snprintf(app, sizeof app, "%.*s (pid %d)", (int)strcspn(text, "\n"), text, pid);
    writer_free(&name);
    utf8_repair(app);

    if (!explain_silence(pid, app, diagnosis))
        return false;
    if (native) {
        diagnosis_native_aot(diagnosis);
        error_wrap(diagnosis, "%s", app);
    }
    return true;
}
