#include "tests/support/json.h"

#include "tests/support/fixture.h"

#include <stdlib.h>

enum {
    MAX_SHOWN_BYTES = 16 * 1024
};

static void release_doc(void *doc)
{
    json_decref(doc);
}

json_t *doc_parse(const char *text)
{
    json_error_t error;
    json_t *doc =
        json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
    if (!doc)
        failf("%s at byte %d of:\n%s", error.text, error.position, text);
    return fixture_own(release_doc, doc);
}

json_t *doc_make(const char *format, ...)
{
    char *text;
    FORMAT_ARGUMENTS(text, format);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    return doc_parse(text);
}

const char *doc_dump(const json_t *doc)
{
    return doc ? fixture_own(free, json_dumps(doc, JSON_ENCODE_ANY | JSON_COMPACT)) : "nothing";
}

json_t *doc_find(json_t *doc, const char *path)
{
    while (doc && *path) {
        if (*path == '[') {
            char *end;
            doc = json_array_get(doc, strtoul(path + 1, &end, 10));
            assert_int_equal(*end, ']');
            path = end + 1;
        } else {
            path += *path == '.';
            size_t length = strcspn(path, ".[");
            doc = json_object_getn(doc, path, length);
            path += length;
        }
    }
    return doc;
}

static _Noreturn void fail_at(const char *file, int line, json_t *doc, const char *path,
                              const char *expected)
{
    fixture_fail(file, line, "at \"%s\"\nexpected %s\n   found %.*s\n      in %.*s", path, expected,
                 MAX_SHOWN_BYTES, doc_dump(doc_find(doc, path)), MAX_SHOWN_BYTES, doc_dump(doc));
}

static json_t *find_typed(json_t *doc, const char *path, json_type type, const char *type_name)
{
    json_t *value = doc_find(doc, path);
    if (!value || json_typeof(value) != type)
        fail_at(__FILE__, __LINE__, doc, path, type_name);
    return value;
}

const char *doc_text(json_t *doc, const char *path)
{
    return json_string_value(find_typed(doc, path, JSON_STRING, "a string"));
}

int64_t doc_integer(json_t *doc, const char *path)
{
    return json_integer_value(find_typed(doc, path, JSON_INTEGER, "an integer"));
}

size_t doc_length(json_t *doc, const char *path)
{
    return json_array_size(find_typed(doc, path, JSON_ARRAY, "an array"));
}

static bool matches(json_t *actual, json_t *expected, enum doc_match match)
{
    /* JSON has one kind of number: 2 is 2.0. */
    if (json_is_number(actual) && json_is_number(expected) &&
        json_typeof(actual) != json_typeof(expected))
        return json_number_value(actual) == json_number_value(expected);

    json_t *part;
    if (json_is_object(actual) && json_is_object(expected)) {
        const char *key;
        json_object_foreach (expected, key, part) {
            if (!matches(json_object_get(actual, key), part, match))
                return false;
        }
        return match == DOC_HAS || json_object_size(actual) == json_object_size(expected);
    }
    if (json_is_array(actual) && json_is_array(expected)) {
        size_t index;
        json_array_foreach (expected, index, part) {
            if (!matches(json_array_get(actual, index), part, match))
                return false;
        }
        return json_array_size(actual) == json_array_size(expected);
    }
    return json_equal(actual, expected);
}

json_t *doc_select(json_t *doc, const char *path, const char *format, ...)
{
    const char *text;
    FORMAT_ARGUMENTS(text, format);
    json_t *wanted = doc_make("%s", text), *element;
    size_t index;
    json_array_foreach (doc_find(doc, path), index, element) {
        if (matches(element, wanted, DOC_HAS))
            return element;
    }
    fail_at(__FILE__, __LINE__, doc, path, textf("an element with %s", doc_dump(wanted)));
}

void doc_compare(const char *file, int line, enum doc_match match, json_t *doc, const char *path,
                 json_t *expected)
{
    if (!matches(doc_find(doc, path), expected, match))
        fail_at(file, line, doc, path, doc_dump(expected));
}

void doc_check(const char *file, int line, enum doc_match match, json_t *doc, const char *path,
               const char *format, ...)
{
    const char *text;
    FORMAT_ARGUMENTS(text, format);
    doc_compare(file, line, match, doc, path, doc_make("%s", text));
}

void doc_check_absent(const char *file, int line, json_t *doc, const char *path)
{
    if (doc_find(doc, path))
        fail_at(file, line, doc, path, "nothing");
}
