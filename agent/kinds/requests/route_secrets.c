#include "agent/kinds/requests/route_secrets.h"

#include "profiler/shared/secrets/secret_text.h"

#include <stdio.h>
#include <strings.h>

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
        if (!next_segment(&path, &value) ||
            !(memchr(pattern.start, '{', pattern.size) || is_literal(pattern, value)))
            return false;
    }
    return !*path;
}

/* Where the segments do not line up, any that the route does not spell out could be the secret. */
bool route_secrets_redact(struct writer *out, const char *path, const char *route,
                          const struct secret_names *rules)
{
    if (!names_secret((struct segment){route, strlen(route)}, rules))
        return false;
    bool is_lined_up = lines_up(path, route);
    const char *patterns = route;
    for (struct segment value, pattern; next_segment(&path, &value);) {
        bool is_secret = is_lined_up && next_segment(&patterns, &pattern)
                             ? names_secret(pattern, rules)
                             : !has_literal(route, value);
        writer_u8(out, '/');
        if (is_secret && value.size > 0)
            writer_text(out, SECRET_TEXT_MARKER);
        else
            writer_bytes(out, value.start, value.size);
    }
    return true;
}
