#include "agent/kinds/heap/heap_paths.h"

#include "agent/render/members.h"
#include "agent/render/text.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/base/word_list.h"

#define COLLECTIONS "System.Collections."
#define MAX_AMOUNT (UINT64_C(1) << 44)

enum {
    MAX_ITEMS = 1 << 18,
    MAX_BYTES = 32 << 20,
    MAX_NAME_BYTES = 2000,
};

struct step {
    uint32_t before, text;
};

void heap_paths_free(struct heap_paths *paths)
{
    numbering_free(&paths->types);
    numbering_free(&paths->shares);
    numbering_free(&paths->texts);
    numbering_free(&paths->steps);
    vector_free(&paths->sent_types);
    vector_free(&paths->sent_names);
    vector_free(&paths->sent_paths);
    writer_free(&paths->scratch);
}

static uint32_t number_text(struct heap_paths *paths, struct numbering *table, const char *text)
{
    char copy[MAX_NAME_BYTES];
    size_t size = strnlen(text, sizeof copy - 1);
    memcpy(copy, text, size);
    copy[size] = '\0';
    utf8_repair(copy);
    size_t used = paths->types.used_bytes + paths->texts.used_bytes;
    return numbering_add_within(table, reader_of(copy, size + 1), used < MAX_BYTES ? MAX_ITEMS : 0);
}

static const char *text_of(const struct numbering *table, uint32_t number)
{
    return (const char *)numbering_key(table, number).next;
}

const char *heap_paths_type_name(const struct heap_paths *paths, uint32_t type)
{
    return text_of(&paths->types, type);
}

const char *heap_paths_step_back(const struct heap_paths *paths, uint32_t *step)
{
    const struct step *found = (const void *)numbering_key(&paths->steps, *step).next;
    *step = found->before;
    return text_of(&paths->texts, found->text);
}

json_t *heap_paths_json(const struct heap_paths *paths, uint32_t step)
{
    json_t *steps = json_array();
    while (steps && step != NUMBERING_NONE)
        json_array_insert_new(steps, 0, member_of_text(heap_paths_step_back(paths, &step)));
    return steps;
}

static bool is_array(const char *type)
{
    return *type && type[strlen(type) - 1] == ']';
}

/* As Dictionary<K, V>.Entry, or LinkedListNode<T>. */
static bool is_part_of_collection(const char *type)
{
    size_t plain = strcspn(type, "<"), depth = 0;
    bool is_nested = false;
    for (const char *at = type + plain; *at; at++) {
        depth += (*at == '<') - (size_t)(*at == '>');
        is_nested |= depth == 0 && *at == '.';
    }
    return starts_with(type, COLLECTIONS) &&
           (is_nested || memmem(type, plain, "Node", strlen("Node")) ||
            memmem(type, plain, "Segment", strlen("Segment")));
}

/* <Total>k__BackingField is Total. */
static void write_field(struct writer *out, const char *name)
{
    const char *end = *name == '<' ? strchr(name, '>') : NULL;
    bool has_source_name = end && end > name + 1;
    writer_format(out, ".%.*s", has_source_name ? (int)(end - name - 1) : (int)strlen(name),
                  name + has_source_name);
}

static uint32_t step_after(struct heap_paths *paths, uint32_t before, const char *text)
{
    const struct step step = {before, number_text(paths, &paths->texts, text)};
    return step.text == NUMBERING_NONE
               ? NUMBERING_NONE
               : numbering_add(&paths->steps, reader_of(&step, sizeof step));
}

static struct sent_path follow(struct heap_paths *paths, struct sent_path holder, const char *field,
                               uint32_t type)
{
    const char *owner = heap_paths_type_name(paths, holder.type),
               *held = heap_paths_type_name(paths, type);
    bool is_field = *field != '['; /* and no link that only the runtime has */
    bool is_collection =
        is_field && (holder.is_innard || (starts_with(owner, COLLECTIONS) && !is_array(owner)));
    bool is_item = is_array(owner) || word_list_has(" item Item _key _value ", field);
    bool is_bare_array =
        holder.is_innard && strcmp(owner, "object[]") == 0 && strcmp(held, owner) == 0;
    struct sent_path path = {holder.step, type,
                             is_collection && (is_part_of_collection(held) ||
                                               (is_array(held) && (!is_item || is_bare_array)))};
    if (holder.is_innard && is_field)
        return path;
    if (strcmp(owner, "System.Reflection.LoaderAllocator") == 0 && is_array(held))
        return (struct sent_path){step_after(paths, holder.step, "[a plug-in's static fields]"),
                                  type, true};
    writer_rewind(&paths->scratch, 0);
    text_write_short_type(&paths->scratch, owner);
    if (is_collection)
        writer_text(&paths->scratch, "[]");
    else if (!is_field)
        writer_format(&paths->scratch, " %s", field);
    else if (!is_array(owner))
        write_field(&paths->scratch, field);
    path.step = step_after(paths, holder.step, writer_as_text(&paths->scratch));
    return path;
}

static bool take_path(struct heap_paths *paths, struct reader *items)
{
    struct heap_path sent;
    reader_copy(items, &sent, sizeof sent);
    bool is_rest = sent.type == HEAP_NONE, is_at_root = sent.parent == HEAP_NONE;
    if (items->failed || sent.bytes > MAX_AMOUNT || sent.count > MAX_AMOUNT ||
        (!is_at_root && (sent.parent >= paths->sent_paths.count ||
                         paths->sent_paths.at[sent.parent].type == NUMBERING_NONE)) ||
        (!is_rest &&
         (sent.type >= paths->sent_types.count || sent.name >= paths->sent_names.count)))
        return false;
    struct sent_path path = {is_at_root ? NUMBERING_NONE : paths->sent_paths.at[sent.parent].step,
                             .type = NUMBERING_NONE};
    if (!is_rest) {
        const char *name = text_of(&paths->texts, paths->sent_names.at[sent.name]);
        uint32_t type = paths->sent_types.at[sent.type];
        path = is_at_root
                   ? (struct sent_path){step_after(paths, NUMBERING_NONE, name), .type = type}
                   : follow(paths, paths->sent_paths.at[sent.parent], name, type);
    }
    vector_add(&paths->sent_paths, path);
    const uint32_t key[] = {path.step, path.type};
    uint32_t number = numbering_add(&paths->shares, reader_of(key, sizeof key));
    if (number == NUMBERING_NONE || (path.step == NUMBERING_NONE && !is_rest))
        return false;
    struct heap_share *share = numbering_value(&paths->shares, number);
    *share = (struct heap_share){share->bytes + sent.bytes, share->count + sent.count, path.step,
                                 path.type};
    return !paths->sent_paths.failed && paths->sent_paths.count <= MAX_ITEMS;
}

/* A plug-in that was loaded twice has types of one name, which are summed. */
static bool take_type(struct heap_paths *paths, struct reader *items)
{
    uint64_t count = reader_u64(items), bytes = reader_u64(items);
    uint32_t number = number_text(paths, &paths->types, reader_string(items));
    if (number == NUMBERING_NONE || count > MAX_AMOUNT || bytes > MAX_AMOUNT)
        return false;
    struct heap_type *type = numbering_value(&paths->types, number);
    type->count += count;
    type->bytes += bytes;
    paths->count += count;
    paths->bytes += bytes;
    vector_add(&paths->sent_types, number);
    return !paths->sent_types.failed && paths->sent_types.count <= MAX_ITEMS;
}

static bool take_name(struct heap_paths *paths, struct reader *items)
{
    uint32_t number = number_text(paths, &paths->texts, reader_string(items));
    if (number == NUMBERING_NONE)
        return false;
    vector_add(&paths->sent_names, number);
    return !paths->sent_names.failed && paths->sent_names.count <= MAX_ITEMS;
}

bool heap_paths_take(struct heap_paths *paths, struct reader items)
{
    paths->types.value_bytes = sizeof(struct heap_type);
    paths->shares.value_bytes = sizeof(struct heap_share);
    bool is_taken = true;
    while (is_taken && items.left > 0) {
        uint8_t tag = reader_u8(&items);
        is_taken = (tag == HEAP_TYPE   ? take_type(paths, &items)
                    : tag == HEAP_NAME ? take_name(paths, &items)
                                       : tag == HEAP_PATH && take_path(paths, &items)) &&
                   !items.failed;
    }
    return is_taken;
}
