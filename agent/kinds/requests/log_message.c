#include "agent/kinds/requests/log_message.h"

#include "agent/kinds/requests/plain_values.h"
#include "profiler/shared/base/hash.h"
#include "profiler/shared/secrets/secret_text.h"

#include <strings.h>

/* The values for a template's holes: the entries of a map, or the fields of a generated struct. */
struct fillings {
    const struct type_table *types;
    struct reader values;
    const struct type_definition *generated; /* NULL for a map */
    size_t left;
    bool lacks_holes; /* the app has redacted its template, as in "password={Given}" */
    struct echoes *found;
};

/* A state that has a template is a map whose last entry is that. */
static bool find_template(struct fillings *map, struct writer *out)
{
    struct reader pairs = map->values;
    for (struct reader key; (key = plain_values_next(&pairs, map->types)).left > 0; map->left++) {
        struct reader value = plain_values_next(&pairs, map->types);
        writer_rewind(out, 0);
        plain_values_write(out, key, map->types);
        if (strcmp(writer_as_text(out), "{OriginalFormat}") == 0) {
            writer_rewind(out, 0);
            plain_values_write(out, value, map->types);
            return true;
        }
    }
    return false;
}

/* The hole {Count}, {@Count} or {Count:N0} is the field _count, in any case. Empty for none. */
static struct reader field_for(const struct fillings *fillings, const char *hole)
{
    const char *name = hole + strspn(hole, "{@");
    size_t size = strcspn(name, ",:}");
    struct reader values = fillings->values;
    for (uint32_t i = 0; i < fillings->generated->member_count; i++) {
        struct reader value = plain_values_next(&values, fillings->types);
        const char *field = fillings->generated->members[i].name;
        if (strlen(field) == size + 1 && strncasecmp(field + 1, name, size) == 0)
            return value;
    }
    return (struct reader){0};
}

/* A value whose hole has been redacted is a secret. With no `hole`, that is all that are left. */
static void skip_secrets(struct fillings *map, const char *hole)
{
    struct writer text = {0};
    for (; map->left > 0; map->left--) {
        struct reader rest = map->values;
        writer_rewind(&text, 0);
        plain_values_write(&text, plain_values_next(&rest, map->types), map->types);
        if (hole && strcspn(hole + 1, ",:}") == text.size &&
            starts_with(hole + 1, writer_as_text(&text)))
            break;
        struct reader value = plain_values_next(&rest, map->types);
        writer_rewind(&text, 0);
        plain_values_write(&text, value, map->types);
        if (map->found && value.left > 0 && value.next[0] != VALUE_CUT)
            echoes_add(map->found, writer_contents(&text));
        map->values = rest;
    }
    writer_free(&text);
}

/* A map's values go to the holes in order, whatever their names. */
static struct reader value_for(struct fillings *fillings, const char *hole)
{
    if (fillings->generated)
        return field_for(fillings, hole);
    if (fillings->lacks_holes)
        skip_secrets(fillings, hole);
    if (fillings->left == 0)
        return (struct reader){0};
    fillings->left--;
    plain_values_next(&fillings->values, fillings->types);
    return plain_values_next(&fillings->values, fillings->types);
}

static void fill(struct writer *out, const char *template, struct fillings *fillings)
{
    for (const char *next = template; *next;) {
        bool is_doubled = (*next == '{' || *next == '}') && next[1] == *next;
        const char *close =
            *next == '{' && !is_doubled && fillings->left > 0 ? strchr(next, '}') : NULL;
        struct reader value = close ? value_for(fillings, next) : (struct reader){0};
        if (value.left == 0) {
            writer_u8(out, (uint8_t)*next);
            next += 1 + is_doubled;
            continue;
        }
        if (value.next[0] == VALUE_NULL)
            writer_text(out, "(null)");
        else
            plain_values_write(out, value, fillings->types);
        next = close + 1;
    }
}

const struct type_definition *log_message_state_type(struct reader state,
                                                     const struct type_table *types)
{
    struct value head;
    return state.left > 0 && value_read(&state, types, &head) && head.tag == VALUE_OBJECT
               ? head.type
               : NULL;
}

uint32_t log_message_write(struct writer *out, struct reader state, const char *own_template,
                           const struct type_table *types, struct echoes *found)
{
    struct fillings fillings = {types, .values = state, .found = found};
    struct value head = {0};
    struct writer template = {0};
    bool has_head = state.left > 0 && value_read(&fillings.values, types, &head);
    if (has_head && head.tag == VALUE_OBJECT && own_template) {
        fillings.generated = head.type;
        fillings.left = head.length;
        writer_text(&template, own_template);
    } else if (!has_head || head.tag != VALUE_MAP || !find_template(&fillings, &template)) {
        fillings.left = 0;
        writer_rewind(&template, 0);
        plain_values_write(&template, state, types);
    }
    const char *text = writer_as_text(&template);
    fillings.lacks_holes = !fillings.generated && strstr(text, SECRET_TEXT_MARKER);
    if (fillings.left > 0)
        fill(out, text, &fillings);
    else
        writer_text(out, text);
    if (fillings.lacks_holes)
        skip_secrets(&fillings, NULL);
    uint32_t hash = hash_text(HASH_START, text);
    out->failed |= template.failed;
    writer_free(&template);
    return hash;
}
