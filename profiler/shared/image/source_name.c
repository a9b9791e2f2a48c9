#include "profiler/shared/image/source_name.h"

#include "profiler/shared/image/state_machine.h"

static struct name_part part_between(const char *start, const char *end)
{
    return (struct name_part){start, end - start};
}

static bool part_is(struct name_part part, const char *text)
{
    return part.length == strlen(text) && memcmp(part.text, text, part.length) == 0;
}

/* A made-up name is "<original>suffix". Returns its ">", or NULL for any other name. */
static const char *closing_bracket(const char *name)
{
    if (*name != '<')
        return NULL;
    for (size_t depth = 0; *name; name++) {
        if (*name == '<')
            depth++;
        else if (*name == '>' && --depth == 0)
            return name;
    }
    return NULL;
}

static struct name_part plain_member(struct name_part name)
{
    /* The second is the entry point that waits for an async Main. */
    if (part_is(name, "<Main>$") || part_is(name, "<Main>"))
        return (struct name_part){name.text + 1, strlen("Main")};
    for (size_t i = name.length; i > 1; i--)
        if (name.text[i - 1] == '.' && i < name.length)
            return (struct name_part){name.text + i, name.length - i};
    return name;
}

struct name_part source_name_of_member(const char *name)
{
    return plain_member((struct name_part){name, strlen(name)});
}

struct name_part source_name_of_type(const char *name, uint32_t *arity)
{
    const char *bracket = closing_bracket(name);
    if (bracket && bracket[1] == 'F' && strstr(bracket, "__"))
        name = strstr(bracket, "__") + 2;

    *arity = 0;
    const char *tick = strrchr(name, '`');
    size_t digits = tick ? strspn(tick + 1, "0123456789") : 0;
    if (digits == 0 || digits > 4 || tick[1 + digits] != 0)
        return (struct name_part){name, strlen(name)};
    for (size_t i = 1; i <= digits; i++)
        *arity = *arity * 10 + (tick[i] - '0');
    return part_between(name, tick);
}

/* "<Total>b__3_0" or "<Total>b__0" is a lambda, "<Total>g__Round|3_1" a local function. */
static void parse_method_name(const char *name, struct source_name *out)
{
    const char *bracket = closing_bracket(name);
    if (bracket && starts_with(bracket, ">b__")) {
        const char *number = strrchr(bracket, '_') + 1;
        out->kind = SOURCE_LAMBDA;
        out->detail = (struct name_part){number, strlen(number)};
    } else if (bracket && starts_with(bracket, ">g__")) {
        const char *local = bracket + strlen(">g__");
        out->kind = SOURCE_LOCAL_FUNCTION;
        out->detail = (struct name_part){local, strcspn(local, "|")};
    } else {
        out->member = source_name_of_member(name);
        return;
    }
    out->member = plain_member(part_between(name + 1, bracket));
}

/* An iterator's finally blocks are methods of their own, which implement no interface. */
static bool is_body(const struct metadata *md, uint32_t type, uint32_t method)
{
    uint32_t flags = metadata_cell(md, method, COL_METHOD_FLAGS);
    return method == made_type_of(md, type).body ||
           !(flags & (METHOD_FLAG_VIRTUAL | METHOD_FLAG_SPECIAL_NAME));
}

void source_name_of(const struct metadata *md, uint32_t method, struct source_name *out)
{
    *out = (struct source_name){
        .method = method, .type = metadata_owner(md, method), .detail.text = ""};
    uint32_t source = state_machine_source(md, out->type);
    if (source != 0) {
        out->role = is_body(md, out->type, method) ? ROLE_BODY : ROLE_PLUMBING;
        out->method = source;
        out->type = metadata_owner(md, source);
    }

    parse_method_name(metadata_name(md, out->method), out);
    uint32_t enclosing = metadata_enclosing_type(md, out->type);
    if (out->kind != SOURCE_MEMBER && enclosing != 0 &&
        starts_with(metadata_name(md, out->type), "<>c"))
        out->type = enclosing;
}
