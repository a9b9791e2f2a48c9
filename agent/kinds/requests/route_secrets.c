#include "agent/kinds/requests/route_secrets.h"

#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_text.h"

#include <stdio.h>
#include <strings.h>

enum {
    MAX_ROUTES = 5000,
    MAX_LITERAL_BYTES = 128,
    LEAST_RANDOM_BYTES = 12, /* the last group of a Guid */
};

/* The text between two slashes. */
struct segment {
    const char *start;
    size_t size;
};

/* False at the end of the text. */
static bool next_segment(const char **text, struct segment *segment)
{
    if (!**text)
        return false;
    segment->start = *text + (**text == '/');
    segment->size = strcspn(segment->start, "/");
    *text = segment->start + segment->size;
    return true;
}

/* A parameter is {name}, {*name} or {**name}, and may go on with ?, =default or :constraint. */
static bool names_secret(struct segment pattern, const struct secret_names *rules)
{
    for (size_t i = 0; i < pattern.size; i++) {
        if (pattern.start[i] != '{')
            continue;
        char name[128];
        const char *start = pattern.start + i + strspn(pattern.start + i, "{*");
        snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "?=:}/"), start);
        if (secret_names_match_text(rules, name))
            return true;
    }
    return false;
}

bool route_secrets_are_named(const char *route, const struct secret_names *rules)
{
    return names_secret((struct segment){route, strlen(route)}, rules);
}

static bool has_parameter(struct segment pattern)
{
    return memchr(pattern.start, '{', pattern.size);
}

/* Routing ignores the case of a literal. */
static bool is_literal(struct segment pattern, struct segment value)
{
    return pattern.size == value.size && strncasecmp(pattern.start, value.start, value.size) == 0;
}

static bool has_literal(const char *route, struct segment value)
{
    for (struct segment pattern; next_segment(&route, &pattern);)
        if (is_literal(pattern, value))
            return true;
    return false;
}

/* A path base or a rewrite shifts the segments, and so does a parameter that may be left out or may
 * hold slashes. */
static bool lines_up(const char *path, const char *route)
{
    if (strpbrk(route, "?=*"))
        return false;
    struct segment pattern, value;
    while (next_segment(&route, &pattern)) {
        if (!next_segment(&path, &value) || !(has_parameter(pattern) || is_literal(pattern, value)))
            return false;
    }
    return !*path;
}

static void write_segment(struct writer *out, struct segment value, bool is_secret)
{
    writer_u8(out, '/');
    if (is_secret && value.size > 0)
        writer_text(out, SECRET_TEXT_MARKER);
    else
        writer_bytes(out, value.start, value.size);
}

/* Where the segments do not line up, any that the route does not spell out could be the secret. */
bool route_secrets_redact(struct writer *out, const char *path, const char *route,
                          const struct secret_names *rules)
{
    if (!route_secrets_are_named(route, rules))
        return false;
    bool is_lined_up = lines_up(path, route);
    const char *patterns = route;
    for (struct segment value, pattern; next_segment(&path, &value);) {
        bool is_secret = is_lined_up && next_segment(&patterns, &pattern)
                             ? names_secret(pattern, rules)
                             : !has_literal(route, value);
        write_segment(out, value, is_secret);
    }
    return true;
}

/* Paths that no route explains */

static struct reader folded(struct segment segment, uint8_t storage[MAX_LITERAL_BYTES])
{
    size_t size = MIN_OF(segment.size, MAX_LITERAL_BYTES);
    for (size_t i = 0; i < size; i++)
        storage[i] = (uint8_t)ascii_folded((uint8_t)segment.start[i], true);
    return reader_of(storage, size);
}

static bool is_among(const struct numbering *literals, struct segment value)
{
    uint8_t storage[MAX_LITERAL_BYTES];
    return numbering_find(literals, folded(value, storage)) != NUMBERING_NONE;
}

/* An attribute's route may start with ~, and MVC fills in [controller] and [action]. */
static bool is_spelled_out(struct segment pattern)
{
    return pattern.size > 0 && !has_parameter(pattern) && *pattern.start != '~' &&
           !memchr(pattern.start, '[', pattern.size);
}

void route_set_add(struct route_set *set, const char *route, const struct secret_names *rules)
{
    uint32_t count = set->routes.count;
    if (numbering_add_within(&set->routes, reader_of(route, strlen(route)), MAX_ROUTES) < count)
        return;
    uint8_t storage[MAX_LITERAL_BYTES];
    struct segment anchor = {0};
    bool has_secret = false;
    for (struct segment pattern; next_segment(&route, &pattern);) {
        has_secret |= names_secret(pattern, rules);
        if (!is_spelled_out(pattern))
            continue;
        numbering_add_within(&set->literals, folded(pattern, storage), MAX_ROUTES);
        anchor = has_secret && anchor.start ? anchor : pattern;
    }
    if (has_secret)
        set->has_bare_secret |=
            !anchor.start || numbering_add_within(&set->anchors, folded(anchor, storage),
                                                  MAX_ROUTES) == NUMBERING_NONE;
}

void route_set_free(struct route_set *set)
{
    numbering_free(&set->routes);
    numbering_free(&set->literals);
    numbering_free(&set->anchors);
}

bool route_secrets_are_settled(const char *path, const char *route)
{
    if (!*route || strstr(route, "{*"))
        return false;
    for (struct segment pattern; next_segment(&route, &pattern);)
        if (is_spelled_out(pattern) && !has_literal(path, pattern))
            return false;
    return true;
}

/* A run of letters and digits, as a token has. A file's name may hold a hash, and is kept. */
static bool looks_random(struct segment value)
{
    size_t letters = 0, digits = 0;
    bool has_run = false;
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = (uint8_t)value.start[i];
        letters = ascii_is_alphanumeric(byte) ? letters + ascii_is_letter(byte) : 0;
        digits = ascii_is_alphanumeric(byte) ? digits + ascii_is_digit(byte) : 0;
        has_run |= digits > 0 && letters + digits >= LEAST_RANDOM_BYTES;
    }
    return has_run && !memchr(value.start, '.', value.size);
}

/* A mistyped path has no anchor, so there only its look can tell a token. */
bool route_secrets_redact_stray(struct writer *out, const char *path, bool is_routed,
                                const struct route_set *set)
{
    bool may_have_secret = set->has_bare_secret, has_hidden = false;
    struct segment value;
    for (const char *rest = path; !may_have_secret && next_segment(&rest, &value);)
        may_have_secret = is_among(&set->anchors, value);
    while (next_segment(&path, &value)) {
        bool is_secret = (may_have_secret || (!is_routed && looks_random(value))) &&
                         !is_among(&set->literals, value);
        write_segment(out, value, is_secret);
        has_hidden |= is_secret;
    }
    return has_hidden;
}
