#include "agent/rules/rules_file.h"

#include "agent/render/members.h"
#include "agent/support/typed_text.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"

void rule_list_free(struct rule_list *list)
{
    while (list->count > 0)
        rule_release(list->at[--list->count]);
}

static size_t line_of(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}

static char *past_string(char *quote)
{
    char *next = quote + 1;
    while (*next && *next != '"' && *next != '\n')
        next += next[0] == '\\' && next[1] ? 2 : 1;
    return next + (*next == '"');
}

/* `start` itself if no whole comment begins there. */
static char *past_comment(char *start)
{
    if (starts_with(start, "//"))
        return start + strcspn(start, "\r\n");
    char *end = starts_with(start, "/*") ? strstr(start + 2, "*/") : NULL;
    return end ? end + 2 : start;
}

/* Leaves plain JSON, with everything in its place. */
static void blank_extensions(char *text)
{
    char *comma = NULL, previous = '\0';
    while (*(text += strspn(text, BLANKS))) {
        char *end = past_comment(text);
        if (end == text) {
            if (comma && (*text == ']' || *text == '}'))
                *comma = ' ';
            comma = *text == ',' && !strchr("[{", previous) ? text : NULL;
            previous = *text;
            text = *text == '"' ? past_string(text) : text + 1;
        } else {
            for (; text < end; text++)
                *text = *text == '\n' || *text == '\r' ? *text : ' ';
        }
    }
}

/* jansson keeps no places, so these find them again in text that is known to be valid. */

static const char *take_value(const char *place, json_t **value)
{
    json_error_t read;
    *value = json_loads(place, JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &read);
    place += *value ? (size_t)read.position : strlen(place);
    return place + strspn(place, BLANKS ",:");
}

static const char *past_value(const char *place)
{
    json_t *value;
    place = take_value(place, &value);
    json_decref(value);
    return place;
}

static const char *first_inside(const char *container)
{
    return container + 1 + strspn(container + 1, BLANKS);
}

/* The place of the member's name, or NULL. */
static const char *find_member(const char *object, struct reader name)
{
    for (const char *place = *object == '{' ? first_inside(object) : ""; *place == '"';) {
        json_t *key;
        const char *value = take_value(place, &key);
        bool is_it = key && json_string_length(key) == name.left &&
                     memcmp(json_string_value(key), name.next, name.left) == 0;
        json_decref(key);
        if (is_it)
            return place;
        place = past_value(value);
    }
    return NULL;
}

/* The object itself if it has no such member. */
static const char *find_value(const char *object, const char *name)
{
    const char *key = find_member(object, reader_of(name, strlen(name)));
    return key ? past_value(key) : object;
}

/* An error quotes the field that it is about, or says "unknown FIELD" of its value. */
static const char *find_field(const char *object, const struct error *err)
{
    static const char unknown[] = "unknown ";
    if (err->place.field)
        return find_value(object, err->place.field);
    const char *word = strstr(err->detail, unknown), *found = NULL;
    if (word) {
        word += strlen(unknown);
        found = find_member(object, reader_of(word, strcspn(word, " ")));
    }
    for (word = err->detail; !found && (word = strpbrk(word, "\"`")); word++)
        found = find_member(object, reader_of(word + 1, strcspn(word + 1, "\"`")));
    return found ? found : object;
}

static const char *find_fault(const char *rule, struct rule_part part, const struct error *err)
{
    const char *place = part.member ? find_value(rule, part.member) : rule;
    if (part.member && strcmp(part.member, "captures") == 0) {
        place = first_inside(place);
        for (size_t i = 0; i < part.item; i++)
            place = past_value(place);
    }
    return find_field(place, err);
}

static bool check_new(const struct rule_list *list, const json_t *given, struct error *err)
{
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->at[i]->name, member_text(given, "name")) == 0)
            return error_set(err, ERR_INVALID, "an earlier rule has this \"name\"; rename one");
    return list->count < RULE_MAX_COUNT ||
           error_set(err, ERR_INVALID, "there may be at most %d rules", RULE_MAX_COUNT);
}

static bool add_rule(struct rule_list *list, const json_t *given, const char *text,
                     const char *place, struct error *err)
{
    struct rule_part faulty = {0};
    struct rule *rule =
        check_new(list, given, err) ? rule_parse(given, RULE_FROM_FILE, &faulty, err) : NULL;
    if (rule) {
        list->at[list->count++] = rule;
        return true;
    }
    size_t line = line_of(text, find_fault(place, faulty, err));
    const char *name = member_text(given, "name");
    return *name ? error_wrap(err, "line %zu, in the rule \"%.64s\"", line, name)
                 : error_wrap(err, "line %zu", line);
}

static bool add_rules(struct rule_list *list, const json_t *document, const char *text,
                      struct error *err)
{
    const char *place = text + strspn(text, BLANKS);
    if (json_is_array(json_object_get(document, "rules"))) {
        document = json_object_get(document, "rules");
        place = find_value(place, "rules");
    }
    if (!json_is_array(document))
        return add_rule(list, document, text, place, err);
    place = first_inside(place);
    for (size_t i = 0; i < json_array_size(document); i++, place = past_value(place))
        if (!add_rule(list, json_array_get(document, i), text, place, err))
            return false;
    return true;
}

static bool parse_text(char *text, struct rule_list *out, struct error *err)
{
    blank_extensions(text);
    /* An editor that writes in place leaves the file empty for a moment. */
    if (!text[strspn(text, BLANKS)])
        return error_set(err, ERR_INVALID, "line 1: there is no JSON; write [] for no rules");
    json_error_t syntax;
    json_t *document = json_loads(text, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &syntax);
    if (!document)
        return error_set(
            err, ERR_INVALID, "line %zu: this is not valid JSON in UTF-8: %s",
            line_of(text, text + strnlen(text, (size_t)MAX_OF(syntax.position, 1) - 1)),
            syntax.text);
    bool is_valid = add_rules(out, document, text, err);
    json_decref(document);
    return is_valid;
}

bool rules_file_parse(struct reader text, struct rule_list *out, struct error *err)
{
    *out = (struct rule_list){0};
    text = typed_text_skip_bom(text);
    if (text.left > 0 && memchr(text.next, 0, text.left))
        return error_set(err, ERR_INVALID,
                         "line 1: there are zero bytes, as in UTF-16; save the file as UTF-8");
    char *copy = strndup(text.left > 0 ? (const char *)text.next : "", text.left);
    bool is_valid = copy ? parse_text(copy, out, err) : error_out_of_memory(err);
    free(copy);
    return is_valid;
}
