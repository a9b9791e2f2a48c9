#include "agent/kinds/requests/handlers.h"

#include "profiler/shared/image/names.h"

#include <stdlib.h>

enum {
    MAX_HANDLERS = 5000
};

static bool find_in(struct writer *out, const struct metadata *md, const char *type,
                    const char *method)
{
    const char *last_part = strrchr(type, '.') ? strrchr(type, '.') + 1 : type;
    struct token_range types = metadata_all(md, TABLE_TYPE_DEF);
    for (uint32_t token = types.first; token < types.end; token++) {
        uint32_t found = strcmp(metadata_name(md, token), last_part) == 0
                             ? metadata_find_method(md, token, method)
                             : 0;
        if (!found)
            continue;
        writer_rewind(out, 0);
        names_type_token(out, md, token, NAME_FULL);
        bool is_it = strcmp(writer_as_text(out), type) == 0;
        writer_rewind(out, 0);
        if (is_it) {
            names_method(out, md, found);
            return true;
        }
    }
    return false;
}

/* The app's own code comes first, as the framework has few handlers and much metadata. */
static void name_generated(struct writer *out, struct target *target, const char *type,
                           const char *method)
{
    struct catalog *catalog = target_borrow_catalog(target);
    bool is_found = false;
    for (int framework = 0; framework <= 1; framework++) {
        for (size_t i = 0; !is_found && i < catalog_count(catalog); i++) {
            struct catalog_module *module = catalog_at(catalog, i);
            bool may_have_it = module->framework == framework &&
                               (!framework || starts_with(module->name, "Microsoft.AspNetCore"));
            const struct metadata *md =
                may_have_it ? catalog_metadata(catalog, module, NULL) : NULL;
            is_found = md && find_in(out, md, type, method);
            catalog_trim_module(module);
        }
    }
    target_return_catalog(target);
}

static char *make_name(struct target *target, const char *type, const char *method)
{
    struct writer name = {0};
    if (strchr(method, '<'))
        name_generated(&name, target, type, method);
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
