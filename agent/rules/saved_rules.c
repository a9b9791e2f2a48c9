#include "agent/rules/saved_rules.h"

#include "agent/render/members.h"
#include "agent/support/document.h"
#include "agent/support/file.h"
#include "agent/support/log.h"

#include <errno.h>
#include <time.h>

#define FILE_NAME "rules.json"
#define FORMAT_NAME "clrprobe-rules"

enum {
    FORMAT_VERSION = 1,
    MAX_BYTES = 32 << 20,
};

static json_t *set_aside(const char *path, struct error *err)
{
    char aside[PATH_MAX + 32];
    snprintf(aside, sizeof aside, "%s.damaged-%lld", path, (long long)time(NULL));
    if (rename(path, aside) != 0) {
        error_set(err, ERR_INTERNAL, "%s is damaged, and cannot be moved: %s", path,
                  strerror(errno));
        return NULL;
    }
    log_line("the saved rules are damaged; their file was moved to %s", aside);
    return document_checked(json_object(), err);
}

static json_t *parse(const char *path, struct reader text, struct error *err)
{
    json_t *document = json_loadb((const char *)text.next, text.left, 0, NULL);
    uint64_t version = member_count(document, "version");
    bool is_ours = strcmp(member_text(document, "format"), FORMAT_NAME) == 0;
    if (is_ours && version == FORMAT_VERSION && json_is_array(json_object_get(document, "rules")))
        return document;
    json_decref(document);
    if (!is_ours || version <= FORMAT_VERSION)
        return set_aside(path, err);
    error_set(err, ERR_VERSION,
              "%s was written by a newer clrprobe, so its rules do not run and it is left as it "
              "is; use that clrprobe, or move the file away",
              path);
    return NULL;
}

json_t *saved_rules_read(const char *data_dir, struct error *err)
{
    char path[PATH_MAX];
    if (!file_join(path, data_dir, FILE_NAME, err))
        return NULL;
    struct writer text = {0};
    json_t *document = NULL;
    if (file_read(path, MAX_BYTES, &text, err))
        document = parse(path, writer_contents(&text), err);
    else if (err->kind == ERR_NOT_FOUND)
        document = document_checked(json_object(), err);
    writer_free(&text);
    return document;
}

bool saved_rules_write(const char *data_dir, json_t *contents, struct error *err)
{
    char path[PATH_MAX];
    json_t *document = document_merge(
        json_pack("{s:s, s:i}", "format", FORMAT_NAME, "version", FORMAT_VERSION), contents);
    struct writer text = {.failed = !document};
    if (document)
        document_write(&text, document, JSON_COMPACT);
    bool is_written = (!text.failed || error_out_of_memory(err)) &&
                      file_join(path, data_dir, FILE_NAME, err) &&
                      file_write_private(path, text.data, text.size, err);
    json_decref(document);
    writer_free(&text);
    return is_written;
}
