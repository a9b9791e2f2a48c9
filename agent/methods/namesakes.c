#include "agent/methods/namesakes.h"

#include "agent/methods/match.h"
#include "profiler/shared/image/names.h"

static struct reader spell(struct namesakes *self, const struct metadata *md, uint32_t token)
{
    self->name.size = 0;
    (token_table(token) == TABLE_METHOD_DEF ? names_method : names_type_path)(&self->name, md,
                                                                              token);
    return writer_contents(&self->name);
}

static bool is_wanted(struct namesakes *self, const struct metadata *md, uint32_t type)
{
    return numbering_find(&self->types, spell(self, md, type)) != NUMBERING_NONE;
}

/* Looking at the type first spares spelling most methods. */
static bool may_hold_some(struct namesakes *self, const struct metadata *md, uint32_t type)
{
    bool is_closure = starts_with(metadata_name(md, type), "<>c");
    return is_wanted(self, md, type) ||
           (is_closure && is_wanted(self, md, metadata_enclosing_type(md, type)));
}

static bool add_from(struct namesakes *self, const struct metadata *md, uint32_t type)
{
    struct token_range methods = metadata_methods(md, type);
    for (uint32_t method = methods.first; method < methods.end; method++) {
        uint32_t number = numbering_find(&self->methods, spell(self, md, method));
        if (number == NUMBERING_NONE || match_is_scaffolding(md, method))
            continue;
        struct writer *tokens = numbering_value(&self->methods, number);
        writer_u32(tokens, method);
        if (tokens->failed)
            return false;
    }
    return true;
}

bool namesakes_find(const struct metadata *md, const struct method_ref *methods, size_t count,
                    struct namesakes *out)
{
    *out = (struct namesakes){.methods.value_bytes = sizeof(struct writer)};
    for (size_t i = 0; i < count; i++) {
        struct source_name source;
        source_name_of(md, methods[i].token, &source);
        numbering_add(&out->types, spell(out, md, source.type));
        numbering_add(&out->methods, spell(out, md, methods[i].token));
    }
    struct token_range types = metadata_all(md, TABLE_TYPE_DEF);
    for (uint32_t type = types.first; type < types.end; type++)
        if (may_hold_some(out, md, type) && !add_from(out, md, type))
            return false;
    return !out->types.failed && !out->methods.failed && !out->name.failed;
}

void namesakes_free(struct namesakes *namesakes)
{
    for (uint32_t i = 0; i < namesakes->methods.count; i++)
        writer_free(numbering_value(&namesakes->methods, i));
    numbering_free(&namesakes->methods);
    numbering_free(&namesakes->types);
    writer_free(&namesakes->name);
}

struct reader namesakes_of(const struct namesakes *namesakes, const char *name)
{
    uint32_t number = numbering_find(&namesakes->methods, reader_of(name, strlen(name)));
    return number == NUMBERING_NONE ? reader_of("", 0)
                                    : writer_contents(numbering_value(&namesakes->methods, number));
}
