#include "tests/support/rule.h"

#include "tests/support/fixture.h"

json_t *rule_add(struct sidecar *sidecar, const char *format, ...)
{
    const char *rule;
    FORMAT_ARGUMENTS(rule, format);
    return sidecar_call(sidecar, 201, "POST", "/v1/rules", rule);
}

json_t *rule_get(struct sidecar *sidecar, const char *name)
{
    return sidecar_get(sidecar, "/v1/rules/%s", name);
}

void rule_await_fired(struct sidecar *sidecar, const char *name, int64_t count)
{
    wait_until(doc_integer(rule_get(sidecar, name), "fired") >= count);
}

const char *rule_await_error(struct sidecar *sidecar, const char *name, const char *part)
{
    const char *error;
    wait_until((error = json_string_value(doc_find(rule_get(sidecar, name), "last_error"))) &&
               strstr(error, part));
    return error;
}

json_t *rule_captures(struct sidecar *sidecar, const char *name)
{
    return doc_find(sidecar_get(sidecar, "/v1/captures?rule=%s", name), "captures");
}

struct capture *rule_capture(struct sidecar *sidecar, const char *name, const char *kind)
{
    struct capture *capture = fixture_allocate(sizeof *capture);
    capture->sidecar = sidecar;
    capture->doc = doc_select(rule_captures(sidecar, name), "", "{'kind':'%s'}", kind);
    capture->path = textf("/v1/captures/%s", doc_text(capture->doc, "id"));
    return capture;
}
