#include "agent/store/capture_owner.h"

#include "agent/store/capture_file.h"
#include "agent/store/database.h"
#include "agent/support/file.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdlib.h>
#include <unistd.h>

#define OWNER_FORMAT "{s:i, s:i, s:I, s:s, s:s}"

struct owner_path {
    char text[PATH_MAX + sizeof CAPTURE_FILE_OWNER_ENDING];
};

static struct owner_path path_beside(const char *database)
{
    struct owner_path path;
    snprintf(path.text, sizeof path.text, "%s" CAPTURE_FILE_OWNER_ENDING, database);
    return path;
}

struct capture_owner capture_owner_read(const char *path)
{
    struct capture_owner owner = {0};
    json_t *line = json_load_file(path_beside(path).text, 0, NULL);
    int role, request;
    json_int_t max_age_ms;
    const char *rule, *process;
    if (json_unpack(line, OWNER_FORMAT, "role", &role, "request", &request, "max_age_ms",
                    &max_age_ms, "rule", &rule, "process", &process) == 0 &&
        role > ROLE_BY_HAND && role < ROLE_COUNT) {
        owner = (struct capture_owner){role, (uint32_t)request, .max_age_ms = max_age_ms};
        snprintf(owner.rule, sizeof owner.rule, "%s", rule);
        snprintf(owner.process, sizeof owner.process, "%s", process);
    }
    json_decref(line);
    return owner;
}

bool capture_owner_write(const char *path, const struct capture_owner *owner, struct error *err)
{
    json_t *line =
        json_pack(OWNER_FORMAT, "role", owner->role, "request", owner->request, "max_age_ms",
                  (json_int_t)owner->max_age_ms, "rule", owner->rule, "process", owner->process);
    char *text = json_dumps(line, JSON_COMPACT);
    json_decref(line);
    if (!text)
        return error_out_of_memory(err);
    int fd = open(path_beside(path).text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_written =
        (fd >= 0 && file_write_all(fd, text, strlen(text))) || database_fail_for_errno(errno, err);
    if (fd >= 0)
        close(fd);
    free(text);
    return is_written;
}
