#include "api/security/audit.h"

#include "agent/support/log.h"
#include "profiler/shared/base/unicode.h"

#include <stdlib.h>

enum {
    MAX_TEXT_BYTES = 300,
    MAX_LINE_BYTES = 2000 /* log_line would cut a longer one, and break its JSON */
};

static json_t *text_of(const char *bytes)
{
    char text[MAX_TEXT_BYTES];
    snprintf(text, sizeof text, "%s", bytes);
    utf8_repair(text);
    return json_string(text);
}

static bool fits(const json_t *entry)
{
    return json_dumpb(entry, NULL, 0, JSON_COMPACT | JSON_ENSURE_ASCII) <= MAX_LINE_BYTES;
}

/* A long list of patterns must not push out the other details. */
static void add_details(json_t *entry, json_t *details)
{
    for (void *at = json_object_iter(details); at; at = json_object_iter_next(details, at)) {
        const char *key = json_object_iter_key(at);
        json_object_set(entry, key, json_object_iter_value(at));
        if (!fits(entry))
            json_object_set_new(entry, key, json_string("(too long)"));
    }
}

void audit_action(const struct caller *caller, const char *action, unsigned status,
                  const json_t *details)
{
    char when[32];
    time_t now = time(NULL);
    struct tm utc;
    strftime(when, sizeof when, "%FT%TZ", gmtime_r(&now, &utc));
    json_t *entry = json_pack("{s:s, s:s, s:s, s:o*, s:o, s:i}", "time", when, "client",
                              caller->address, "scope", bearer_tokens_scope_name(caller->scope),
                              "certificate", caller->subject[0] ? text_of(caller->subject) : NULL,
                              "action", text_of(action), "status", (int)status);
    add_details(entry, (json_t *)details);
    char *line = json_dumps(entry, JSON_COMPACT | JSON_ENSURE_ASCII);
    log_line("audit: %s", line ? line : action);
    free(line);
    json_decref(entry);
}
