#include "agent/recording/fields.h"

#include "agent/support/document.h"
#include "agent/support/nearest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_NAMES = 64
};

static const struct unit {
    const char *name;
    int64_t ms;
} units[] = {{"h", 3600000}, {"min", 60000}, {"ms", 1}, {"m", 60000}, {"s", 1000}};

static const char *describe(const json_t *value)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object", [JSON_ARRAY] = "a list",  [JSON_STRING] = "text",
        [JSON_INTEGER] = "a number", [JSON_REAL] = "a number", [JSON_TRUE] = "true",
        [JSON_FALSE] = "false",      [JSON_NULL] = "null"};
    return names[json_typeof(value)];
}

static void append_example(const struct field *field, struct error *err)
{
    if (field->example)
        error_append(err, ", as in \"%s\": %s", field->name, field->example);
}

static json_t *reject_type(const struct field *field, const char *expected, const json_t *given,
                           struct error *err)
{
    error_set(err, ERR_INVALID, "\"%s\" is %s, but must be %s", field->name, describe(given),
              expected);
    append_example(field, err);
    return NULL;
}

static json_t *check_flag(const struct field *field, const json_t *given, struct error *err)
{
    if (!json_is_boolean(given))
        return reject_type(field, "true or false", given, err);
    return document_checked(json_integer(json_is_true(given)), err);
}

static json_t *check_number(const struct field *field, const json_t *given, struct error *err)
{
    if (!json_is_number(given))
        return reject_type(field, "a whole number", given, err);
    double number = json_number_value(given);
    if (number == floor(number) && number >= (double)field->least && number <= (double)field->most)
        return document_checked(json_integer((json_int_t)number), err);
    error_set(err, ERR_INVALID, "\"%s\" is %.15g, but must be a whole number from %lld to %lld",
              field->name, number, (long long)field->least, (long long)field->most);
    return NULL;
}

static json_t *check_share(const struct field *field, const json_t *given, struct error *err)
{
    double share = json_number_value(given);
    if (share > 0 && share <= 1)
        return document_checked(
            json_integer(MAX_OF((int64_t)(share * (double)field->most + 0.5), 1)), err);
    error_set(err, ERR_INVALID, "\"%s\" must be a number above 0 and at most 1", field->name);
    append_example(field, err);
    return NULL;
}

static const struct unit *unit_at(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (starts_with(text, units[i].name))
            return &units[i];
    }
    return NULL;
}

/* Takes "90", "1.5s", "5 m" and "1h30m". Gives NAN for anything else. */
double fields_parse_duration_ms(const char *text)
{
    double total_ms = 0;
    const char *next = text;
    do {
        char *end;
        double amount = strtod(next, &end);
        if (end == next || end != next + strspn(next, "0123456789."))
            return NAN;
        if (next == text && *end == '\0')
            return amount * 1000;
        end += strspn(end, " ");
        const struct unit *unit = unit_at(end);
        if (!unit)
            return NAN;
        total_ms += amount * (double)unit->ms;
        next = end + strlen(unit->name);
        next += strspn(next, " ");
    } while (*next);
    return total_ms;
}

static void append_duration(struct error *err, int64_t ms)
{
    static const struct unit shown[] = {{"h", 3600000}, {"m", 60000}, {"s", 1000}, {"ms", 1}};
    const struct unit *unit = shown;
    while (ms % unit->ms != 0)
        unit++;
    error_append(err, "%lld%s", (long long)(ms / unit->ms), unit->name);
}

static json_t *check_duration(const struct field *field, const json_t *given, struct error *err)
{
    static const char expected[] = "a number of seconds, or text such as \"90s\" or \"5m\"";
    if (!json_is_number(given) && !json_is_string(given))
        return reject_type(field, expected, given, err);
    double ms = json_is_number(given) ? json_number_value(given) * 1000
                                      : fields_parse_duration_ms(json_string_value(given));
    if (isnan(ms)) {
        error_set(err, ERR_INVALID, "\"%s\" is \"%.40s\", but must be %s (units: ms, s, m, h)",
                  field->name, json_string_value(given), expected);
        return NULL;
    }
    if (ms >= (double)field->least && ms <= (double)field->most)
        return document_checked(json_integer(llround(ms)), err);
    error_set(err, ERR_INVALID, "\"%s\" is %.15g seconds, but must be from ", field->name,
              ms / 1000);
    append_duration(err, field->least);
    error_append(err, " to ");
    append_duration(err, field->most);
    return NULL;
}

static bool check_length(const struct field *field, const json_t *text, int64_t most,
                         struct error *err)
{
    int64_t characters = 0;
    for (const char *c = json_string_value(text); *c; c++)
        characters += (*c & 0xc0) != 0x80;
    if (strlen(json_string_value(text)) != json_string_length(text))
        return error_set(err, ERR_INVALID, "\"%s\" holds a zero character", field->name);
    if (characters > most)
        return error_set(err, ERR_INVALID, "\"%s\" has %lld characters, but may have at most %lld",
                         field->name, (long long)characters, (long long)most);
    return true;
}

static json_t *check_text(const struct field *field, const json_t *given, struct error *err)
{
    if (!json_is_string(given))
        return reject_type(field, "text", given, err);
    return check_length(field, given, field->most, err)
               ? document_checked(json_deep_copy(given), err)
               : NULL;
}

static json_t *check_name(const struct field *field, const json_t *given, struct error *err)
{
    if (json_is_integer(given))
        return document_checked(json_sprintf("%lld", (long long)json_integer_value(given)), err);
    return check_text(field, given, err);
}

static bool check_list(const struct field *field, const json_t *list, struct error *err)
{
    if (json_array_size(list) == 0 && field->required) {
        error_set(err, ERR_INVALID, "\"%s\" is an empty list; give at least one", field->name);
        append_example(field, err);
        return false;
    }
    if (json_array_size(list) > (size_t)field->most)
        return error_set(err, ERR_INVALID, "\"%s\" lists %zu items, but may list at most %lld",
                         field->name, json_array_size(list), (long long)field->most);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        if (!json_is_string(item))
            return error_set(err, ERR_INVALID, "\"%s\"[%zu] is %s, but must be text", field->name,
                             i, describe(item));
        if (!check_length(field, item, FIELD_LISTED_TEXT_MAX_CHARS, err))
            return false;
    }
    return true;
}

static json_t *check_texts(const struct field *field, const json_t *given, struct error *err)
{
    if (json_is_array(given))
        return check_list(field, given, err) ? document_checked(json_deep_copy(given), err) : NULL;
    if (!json_is_string(given))
        return reject_type(field, "text or a list of texts", given, err);
    if (!check_length(field, given, FIELD_LISTED_TEXT_MAX_CHARS, err))
        return NULL;
    return document_checked(json_pack("[s]", json_string_value(given)), err);
}

static json_t *check_choice(const struct field *field, const json_t *given, struct error *err)
{
    const char *text = json_is_string(given) ? json_string_value(given) : "";
    size_t count = 0;
    for (; field->choices[count]; count++) {
        if (strcmp(field->choices[count], text) == 0)
            return document_checked(json_integer((json_int_t)count), err);
    }
    if (json_is_string(given))
        error_set(err, ERR_INVALID, "unknown %s \"%.64s\"", field->name, text);
    else
        reject_type(field, "text", given, err);
    nearest_suggest(err, text, field->choices, count);
    return NULL;
}

static json_t *value_of(const struct field *field, const json_t *given, struct error *err)
{
    static json_t *(*const checks[])(const struct field *, const json_t *, struct error *) = {
        [FIELD_FLAG] = check_flag,         [FIELD_NUMBER] = check_number,
        [FIELD_DURATION] = check_duration, [FIELD_TEXT] = check_text,
        [FIELD_NAME] = check_name,         [FIELD_TEXTS] = check_texts,
        [FIELD_CHOICE] = check_choice,     [FIELD_SHARE] = check_share};
    if (given && !json_is_null(given))
        return checks[field->type](field, given, err);
    if (!field->required)
        return document_checked(json_integer(field->fallback), err);
    error_set(err, ERR_INVALID, "\"%s\" is required", field->name);
    append_example(field, err);
    return NULL;
}

static bool check_names(const json_t *request, const struct field *const *tables, struct error *err)
{
    const char *names[MAX_NAMES];
    size_t count = 0;
    for (; *tables; tables++) {
        for (const struct field *field = *tables; field->name && count < MAX_NAMES; field++)
            names[count++] = field->name;
    }
    const char *name;
    const json_t *member;
    json_object_foreach ((json_t *)request, name, member) {
        size_t i = 0;
        while (i < count && strcmp(names[i], name) != 0)
            i++;
        if (i == count) {
            error_set(err, ERR_INVALID, "unknown field \"%.64s\"", name);
            return nearest_suggest(err, name, names, count);
        }
    }
    return true;
}

static bool add_values(json_t *values, const json_t *request, const struct field *const *tables,
                       struct error *err)
{
    for (; *tables; tables++) {
        for (const struct field *field = *tables; field->name; field++) {
            json_t *value = value_of(field, json_object_get(request, field->name), err);
            if (!value)
                return false;
            if (json_object_set_new(values, field->name, value) != 0)
                return error_out_of_memory(err);
        }
    }
    return true;
}

json_t *fields_check(const json_t *request, const struct field *const *tables, struct error *err)
{
    json_t *values =
        check_names(request, tables, err) ? document_checked(json_object(), err) : NULL;
    if (values && !add_values(values, request, tables, err)) {
        json_decref(values);
        return NULL;
    }
    return values;
}

int64_t fields_number(const json_t *values, const char *name)
{
    return json_integer_value(json_object_get(values, name));
}

const char *fields_text(const json_t *values, const char *name)
{
    return json_string_value(json_object_get(values, name));
}

size_t fields_texts(const json_t *values, const char *name, const char **items, size_t room)
{
    const json_t *list = json_object_get(values, name);
    size_t count = MIN_OF(json_array_size(list), room);
    for (size_t i = 0; i < count; i++)
        items[i] = json_string_value(json_array_get(list, i));
    return count;
}
