#include "agent/kinds/requests/method_lookup.h"

#include "profiler/shared/image/names.h"

#include <stdlib.h>

enum {
    ROWS_BY_BITS = 1 << 12
};

static uint32_t find_method(const struct metadata *md, uint32_t type, const char *method)
{
    if (*method != '#')
        return metadata_find_method(md, type, method);
    struct token_range methods = metadata_methods(md, type);
    uint32_t place = ((uint32_t)strtoul(method + 1, NULL, 10) - methods.first) % ROWS_BY_BITS;
    uint32_t count = methods.end - methods.first;
    return place < count && count <= ROWS_BY_BITS ? methods.first + place : 0;
}

/* 0 for none. It leaves `scratch` empty. */
static uint32_t find_in(const struct metadata *md, const char *type, const char *method,
                        struct writer *scratch)
{
    const char *last_part = strrchr(type, '.') ? strrchr(type, '.') + 1 : type;
    struct token_range types = metadata_all(md, TABLE_TYPE_DEF);
    for (uint32_t token = types.first; token < types.end; token++) {
        uint32_t found =
            strcmp(metadata_name(md, token), last_part) == 0 ? find_method(md, token, method) : 0;
        if (!found)
            continue;
        names_type_token(scratch, md, token, NAME_FULL);
        bool is_it = strcmp(writer_as_text(scratch), type) == 0;
        writer_rewind(scratch, 0);
        if (is_it)
            return found;
    }
    return 0;
}

/* The app's own code comes first, as the framework has much metadata and few of the methods that
 * are asked for. Those are in ASP.NET Core and its extensions. */
void method_lookup(struct writer *out, struct target *target, const char *type, const char *method,
                   void (*describe)(struct writer *out, const struct found_method *found))
{
    struct found_method found = {.catalog = target_borrow_catalog(target)};
    for (int framework = 0; framework <= 1; framework++) {
        for (size_t i = 0; !found.token && i < catalog_count(found.catalog); i++) {
            found.module = catalog_at(found.catalog, i);
            bool may_have_it = found.module->framework == framework &&
                               (!framework || starts_with(found.module->name, "Microsoft."));
            found.md = may_have_it ? catalog_metadata(found.catalog, found.module, NULL) : NULL;
            found.token = found.md ? find_in(found.md, type, method, out) : 0;
            if (found.token)
                describe(out, &found);
            catalog_trim_module(found.module);
        }
    }
    target_return_catalog(target);
}
