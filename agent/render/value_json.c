#include "agent/render/value_json.h"

#include "agent/render/json.h"
#include "agent/render/scalar.h"
#include "profiler/shared/base/spell.h"

#include <ctype.h>

static void write_value(struct value_json *json, struct reader *in, const struct json_path *path);

static bool is_identifier(struct reader key)
{
    for (size_t i = 0; i < key.left; i++)
        if (!isalpha(key.next[i]) && key.next[i] != '_' && (i == 0 || !isdigit(key.next[i])))
            return false;
    return key.left > 0;
}

/* As jq takes it after a dot, inside a JSON string. */
static void write_path(struct value_json *json, struct writer *list, const struct json_path *path)
{
    if (path->parent)
        write_path(json, list, path->parent);
    if (path->is_index) {
        writer_format(list, "[%zu]", path->index);
        return;
    }
    struct reader key = reader_of(json->out->data + path->key_start, path->key_size);
    bool bare = is_identifier(key);
    writer_text(list, !bare ? "[\\\"" : path->parent ? "." : "");
    json_write_utf8(list, key);
    writer_text(list, bare ? "" : "\\\"]");
}

static bool is_full(const struct value_json *json)
{
    return json->out->size - json->start + json->cuts.size + json->texts.size +
               json->type_notes.size >
           VALUE_MAX_RENDERED_BYTES;
}

static void note_cut(struct value_json *json, const struct json_path *path, size_t kept,
                     uint32_t length)
{
    if (kept >= length || json->out->failed)
        return;
    writer_text(&json->cuts, json->cuts.size > 0 ? ",{\"path\":\"" : "{\"path\":\"");
    write_path(json, &json->cuts, path);
    writer_text(&json->cuts, "\",\"length\":");
    spell_unsigned(&json->cuts, length, 1);
    writer_u8(&json->cuts, '}');
}

/* In JSON, nothing else tells base64 from a string. */
static void note_text(struct value_json *json, const struct json_path *path)
{
    if (json->out->failed)
        return;
    writer_text(&json->texts, json->texts.size > 0 ? ",\"" : "\"");
    write_path(json, &json->texts, path);
    writer_u8(&json->texts, '"');
}

/* `keys` are the items of a dictionary's list of keys, or NULL. */
static void note_type(struct value_json *json, const struct json_path *path, const char *type,
                      const struct writer *keys)
{
    struct writer *notes = &json->type_notes;
    if (!json->with_types || !type || json->out->failed)
        return;
    writer_text(notes, notes->size > 0 ? ",{\"path\":\"" : "{\"path\":\"");
    write_path(json, notes, path);
    writer_format(notes, "\",\"type\":\"%s\"", type);
    if (keys) {
        writer_text(notes, ",\"keys\":[");
        writer_bytes(notes, keys->data, keys->size);
        writer_u8(notes, ']');
        notes->failed |= keys->failed;
    }
    writer_u8(notes, '}');
}

/* JSON's keys are all text, and JavaScript sorts those that look like numbers. */
static void note_key(struct value_json *json, struct writer *keys, const struct json_path *entry,
                     const struct value *key)
{
    if (!json->with_types || json->out->failed)
        return;
    const char *type = scalar_type_name(key);
    writer_text(keys, keys->size > 0 ? ",{\"name\":\"" : "{\"name\":\"");
    writer_bytes(keys, json->out->data + entry->key_start, entry->key_size);
    writer_format(keys, "\",\"type\":\"%s\"}", type ? type : "string");
}

static void separate(struct writer *out)
{
    if (!out->failed && out->data[out->size - 1] != '{' && out->data[out->size - 1] != '[')
        writer_u8(out, ',');
}

static void insert(struct writer *out, size_t offset, struct reader text)
{
    size_t moved = out->size - offset;
    if (!writer_extend(out, text.left))
        return;
    memmove(out->data + offset + text.left, out->data + offset, moved);
    memcpy(out->data + offset, text.next, text.left);
}

static size_t begin_key(struct writer *out)
{
    separate(out);
    writer_u8(out, '"');
    return out->size;
}

static struct json_path end_key(struct writer *out, size_t start, const struct json_path *parent,
                                enum json_key_origin origin, struct key_set *seen)
{
    if (out->failed)
        return (struct json_path){.parent = parent};
    if (origin == JSON_KEY_APP && out->size > start && out->data[start] == '$')
        insert(out, start, reader_of("$", 1));
    if (seen && !key_set_add(seen, reader_of(out->data + start, out->size - start))) {
        char storage[32];
        struct writer prefix = writer_fixed(storage, sizeof storage);
        writer_format(&prefix, "$%zu:", seen->count);
        insert(out, start, writer_contents(&prefix));
    }
    struct json_path path = {.parent = parent, .key_start = start, .key_size = out->size - start};
    writer_bytes(out, "\":", 2);
    return path;
}

struct json_path value_json_key(struct value_json *json, const struct json_path *parent,
                                const char *name, enum json_key_origin origin, struct key_set *seen)
{
    size_t start = begin_key(json->out);
    json_write_utf8(json->out, reader_of(name, strlen(name)));
    return end_key(json->out, start, parent, origin, seen);
}

static void write_member(struct value_json *json, struct reader *in, const struct json_path *parent,
                         const char *name)
{
    struct json_path path = value_json_key(json, parent, name, JSON_KEY_APP, NULL);
    write_value(json, in, &path);
}

static void write_unquoted(struct writer *out, const struct value *value)
{
    if (value->tag == VALUE_STRING)
        json_write_utf16(out, value->bytes);
    else
        scalar_write(out, value, json_write_utf8);
}

static void write_scalar(struct value_json *json, const struct value *value,
                         const struct json_path *path)
{
    bool quoted = scalar_is_json_string(value);
    if (quoted)
        writer_u8(json->out, '"');
    write_unquoted(json->out, value);
    if (quoted) {
        writer_u8(json->out, '"');
        note_type(json, path, scalar_type_name(value), NULL);
    }
    note_cut(json, path, value->kept, value->length);
    struct reader text;
    if (value->tag == VALUE_BYTES && scalar_bytes_as_text(value, &text))
        note_text(json, path);
}

static void write_cut(struct writer *out, enum value_cut cut, struct reader reason)
{
    writer_text(out, "{\"$cut\":\"");
    writer_text(out, value_cut_name(cut));
    if (reason.left > 0) {
        writer_text(out, "\",\"$reason\":\"");
        json_write_utf8(out, reason);
    }
    writer_text(out, "\"}");
}

static void write_object(struct value_json *json, struct reader *in, const struct value *object,
                         const struct json_path *path)
{
    writer_text(json->out, "{\"$type\":");
    json_write_string(json->out, object->type->name);
    for (uint32_t i = 0; i < object->length; i++)
        if (!value_read_tag(in, VALUE_OMITTED))
            write_member(json, in, path, object->type->members[i].name);
    writer_u8(json->out, '}');
}

static void write_exception(struct value_json *json, struct reader *in,
                            const struct value *exception, const struct json_path *path)
{
    writer_text(json->out, "{\"type\":");
    json_write_string(json->out, exception->type->name);
    write_member(json, in, path, "message");
    if (!value_read_tag(in, VALUE_NULL))
        write_member(json, in, path, "inner");
    writer_u8(json->out, '}');
}

/* A list, or a map whose keys make no JSON keys. */
static void write_array(struct value_json *json, struct reader *in, const struct value *collection,
                        const struct json_path *path)
{
    struct json_path item = {.parent = path, .is_index = true};
    writer_u8(json->out, '[');
    for (; !value_read_end(in); item.index++) {
        separate(json->out);
        if (collection->tag == VALUE_LIST) {
            write_value(json, in, &item);
            continue;
        }
        writer_u8(json->out, '{');
        write_member(json, in, &item, "Key");
        write_member(json, in, &item, "Value");
        writer_u8(json->out, '}');
    }
    writer_u8(json->out, ']');
    note_cut(json, path, item.index, collection->length);
}

/* A key that is missing, or that is no text after all, is named after the kind of cut. */
static struct json_path write_map_key(struct value_json *json, const struct value *key,
                                      const struct json_path *parent, struct key_set *seen)
{
    size_t start = begin_key(json->out);
    if (key->tag == VALUE_CUT || value_is_compound(key)) {
        writer_format(json->out, "$cut:%s",
                      value_cut_name(key->tag == VALUE_CUT ? key->bits : CUT_UNREADABLE));
        return end_key(json->out, start, parent, JSON_KEY_OURS, seen);
    }
    write_unquoted(json->out, key);
    struct json_path path = end_key(json->out, start, parent, JSON_KEY_APP, seen);
    if (key->kept < key->length && !is_full(json)) {
        note_cut(json, &path, key->kept, key->length);
        if (!json->cuts.failed && !json->out->failed)
            insert(&json->cuts, json->cuts.size - 1, reader_of(",\"key\":true", 11));
    }
    return path;
}

static void write_dictionary(struct value_json *json, struct reader *in, const struct value *map,
                             const struct json_path *path)
{
    struct key_set seen = {0};
    struct writer keys = {0};
    size_t count = 0;
    writer_u8(json->out, '{');
    for (; !value_read_end(in); count++) {
        struct reader ahead = *in;
        struct value key;
        value_read(&ahead, json->types, &key);
        value_skip(in, json->types, NULL);
        struct json_path entry = write_map_key(json, &key, path, &seen);
        note_key(json, &keys, &entry, &key);
        write_value(json, in, &entry);
    }
    writer_u8(json->out, '}');
    key_set_free(&seen);
    note_cut(json, path, count, map->length);
    note_type(json, path, "dictionary", &keys);
    writer_free(&keys);
}

static void write_value(struct value_json *json, struct reader *in, const struct json_path *path)
{
    if (is_full(json)) {
        value_skip(in, json->types, NULL);
        write_cut(json->out, CUT_SIZE, reader_of(NULL, 0));
        return;
    }
    struct value value;
    value_read(in, json->types, &value);
    if (value.tag == VALUE_CUT)
        write_cut(json->out, value.bits, value.bytes);
    else if (value.tag == VALUE_OBJECT)
        write_object(json, in, &value, path);
    else if (value.tag == VALUE_EXCEPTION)
        write_exception(json, in, &value, path);
    else if (value.tag == VALUE_MAP && value.bits)
        write_dictionary(json, in, &value, path);
    else if (value_is_compound(&value))
        write_array(json, in, &value, path);
    else
        write_scalar(json, &value, path);
}

void value_json_write(struct value_json *json, struct reader bytes, const struct json_path *path)
{
    struct reader in = value_checked(bytes, json->types);
    write_value(json, &in, path);
}

static void finish_list(struct writer *out, const char *key, struct writer *list)
{
    if (list->size > 0) {
        writer_format(out, ",\"%s\":[", key);
        writer_bytes(out, list->data, list->size);
        writer_u8(out, ']');
    }
    out->failed |= list->failed;
    writer_free(list);
}

void value_json_finish(struct value_json *json)
{
    finish_list(json->out, "cut", &json->cuts);
    finish_list(json->out, "utf8", &json->texts);
    /* An empty list says that every string is text, which a missing one does not. */
    if (json->with_types && json->type_notes.size == 0)
        writer_text(json->out, ",\"types\":[]");
    finish_list(json->out, "types", &json->type_notes);
}
