#include "agent/kinds/requests/handlers.h"

#include "agent/kinds/requests/method_lookup.h"
#include "profiler/shared/image/names.h"

#include <stdlib.h>

enum {
    MAX_HANDLERS = 5000
};

static void write_name(struct writer *out, const struct found_method *found)
{
    names_method(out, found->md, found->token);
}

static char *make_name(struct target *target, const char *type, const char *method)
{
    struct writer name = {0};
    if (strpbrk(method, "<#"))
        method_lookup(&name, target, type, method, write_name);
    else
        writer_format(&name, "%s.%s", type, method);
    char *copy = name.size > 0 ? strdup(writer_as_text(&name)) : NULL;
    writer_free(&name);
    return copy;
}

const char *handlers_name(struct handlers *handlers, struct target *target, const char *type,
                          const char *method)
{
    char storage[1024];
    struct writer key = writer_fixed(storage, sizeof storage);
    writer_string(&key, type);
    writer_text(&key, method);
    if (key.failed || !*type || !*method)
        return NULL;
    uint32_t count = handlers->names.count;
    handlers->names.value_bytes = sizeof(char *);
    uint32_t number = numbering_add_within(&handlers->names, writer_contents(&key), MAX_HANDLERS);
    if (number == NUMBERING_NONE)
        return NULL;
    char **name = numbering_value(&handlers->names, number);
    if (number == count)
        *name = make_name(target, type, method);
    return *name;
}

void handlers_free(struct handlers *handlers)
{
    for (uint32_t i = 0; i < handlers->names.count; i++)
        free(*(char **)numbering_value(&handlers->names, i));
    numbering_free(&handlers->names);
}
