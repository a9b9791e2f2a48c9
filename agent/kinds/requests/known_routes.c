#include "agent/kinds/requests/known_routes.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/image/rows.h"

enum {
    MAX_ROUTE_UNITS = 512,
    /* A Razor page's route is the second argument of its attribute. */
    ATTRIBUTE_TEXTS = 2,
};

/* JSON, a format string and the template of a log message have blanks, quotes or signs. */
static bool looks_like_route(const char *text)
{
    int depth = 0;
    for (; *text; text++) {
        depth += (*text == '{') - (*text == '}');
        if (strchr(depth == 0 ? " \t\n\"?=:," : " \t\n\"", *text))
            return false;
    }
    return true;
}

/* It leaves `text` empty. */
static void offer(struct known_routes *self, struct writer *text, const struct secret_names *rules)
{
    const char *route = writer_as_text(text);
    if (route_secrets_are_named(route, rules) && looks_like_route(route))
        route_set_add(&self->set, route, rules);
    writer_rewind(text, 0);
}

static bool may_have_parameter(struct reader text)
{
    return text.left > 0 && text.left <= MAX_ROUTE_UNITS * sizeof(uint16_t) &&
           memchr(text.next, '{', text.left);
}

/* ECMA-335 II.24.2.4 has the literals end to end, and II.23.3 an attribute's arguments. */
static void search_texts(struct known_routes *self, const struct metadata *md,
                         const struct secret_names *rules)
{
    struct writer text = {0};
    for (struct reader heap = metadata_user_strings(md); heap.left > 0 && !heap.failed;) {
        struct reader literal = reader_part(&heap, reader_compressed(&heap));
        if (!may_have_parameter(literal))
            continue;
        utf8_from_utf16(&text, literal.next, literal.left / sizeof(uint16_t));
        offer(self, &text, rules);
    }
    struct token_range attributes = metadata_all(md, TABLE_CUSTOM_ATTRIBUTE);
    for (uint32_t token = attributes.first; token < attributes.end; token++) {
        struct reader arguments = metadata_cell_blob(md, token, COL_ATTRIBUTE_VALUE);
        reader_u16(&arguments);
        for (int i = 0; i < ATTRIBUTE_TEXTS && !arguments.failed; i++) {
            struct reader argument = reader_part(&arguments, reader_compressed(&arguments));
            if (arguments.failed || !may_have_parameter(argument))
                continue;
            writer_bytes(&text, argument.next, argument.left);
            offer(self, &text, rules);
        }
    }
    writer_free(&text);
}

static bool uses_asp_net(const struct metadata *md)
{
    struct token_range references = metadata_all(md, TABLE_ASSEMBLY_REF);
    for (uint32_t token = references.first; token < references.end; token++)
        if (starts_with(metadata_name(md, token), "Microsoft.AspNetCore."))
            return true;
    return false;
}

void known_routes_search(struct known_routes *self, struct catalog *catalog,
                         const struct secret_names *rules)
{
    for (size_t i = 0; i < catalog_count(catalog); i++) {
        struct catalog_module *module = catalog_at(catalog, i);
        uint32_t count = self->searched.count;
        if (module->framework ||
            numbering_add(&self->searched, reader_of(&module->id, sizeof module->id)) < count)
            continue;
        const struct metadata *md = catalog_metadata(catalog, module, NULL);
        self->set.has_bare_secret |= !md; /* as when the app has exited: it may have any route */
        if (md && uses_asp_net(md))
            search_texts(self, md, rules);
        catalog_trim_module(module);
    }
}

void known_routes_free(struct known_routes *self)
{
    route_set_free(&self->set);
    numbering_free(&self->searched);
}
