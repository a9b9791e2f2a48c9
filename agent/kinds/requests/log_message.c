#include "agent/kinds/requests/log_message.h"

#include "agent/kinds/requests/plain_values.h"
#include "profiler/shared/base/hash.h"

/* A state that has a template is a map whose last entry is that. `pairs` are its entries. */
static bool find_template(struct reader pairs, const struct type_table *types, struct writer *out,
                          size_t *value_count)
{
    for (struct reader key; (key = plain_values_next(&pairs, types)).left > 0; ++*value_count) {
        struct reader value = plain_values_next(&pairs, types);
        writer_rewind(out, 0);
        plain_values_write(out, key, types);
        if (strcmp(writer_as_text(out), "{OriginalFormat}") == 0) {
            writer_rewind(out, 0);
            plain_values_write(out, value, types);
            return true;
        }
    }
    return false;
}

/* Values go to the holes in order, whatever their names. */
static void fill(struct writer *out, const char *template, struct reader pairs, size_t value_count,
                 const struct type_table *types)
{
    for (const char *next = template; *next;) {
        bool is_doubled = (*next == '{' || *next == '}') && next[1] == *next;
        const char *close =
            *next == '{' && !is_doubled && value_count > 0 ? strchr(next, '}') : NULL;
        if (!close) {
            writer_u8(out, (uint8_t)*next);
            next += 1 + is_doubled;
            continue;
        }
        plain_values_next(&pairs, types);
        struct reader value = plain_values_next(&pairs, types);
        if (value.left > 0 && value.next[0] == VALUE_NULL)
            writer_text(out, "(null)");
        else
            plain_values_write(out, value, types);
        value_count--;
        next = close + 1;
    }
}

uint32_t log_message_write(struct writer *out, struct reader state, const struct type_table *types)
{
    struct reader pairs = state;
    struct value head = {0};
    struct writer template = {0};
    size_t value_count = 0;
    bool has_template = state.left > 0 && value_read(&pairs, types, &head) &&
                        head.tag == VALUE_MAP &&
                        find_template(pairs, types, &template, &value_count);
    if (!has_template) {
        writer_rewind(&template, 0);
        plain_values_write(&template, state, types);
    }
    const char *text = writer_as_text(&template);
    if (has_template && value_count > 0)
        fill(out, text, pairs, value_count, types);
    else
        writer_text(out, text);
    uint32_t hash = hash_text(HASH_START, text);
    out->failed |= template.failed;
    writer_free(&template);
    return hash;
}
