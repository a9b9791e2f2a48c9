/* Reads members of stored JSON, which may have any shape: what is missing is empty or zero. */
#pragma once

#include <jansson.h>
#include <stdint.h>

static inline const char *member_text(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static inline uint64_t member_count(const json_t *object, const char *name)
{
    json_int_t count = json_integer_value(json_object_get(object, name));
    return count > 0 ? (uint64_t)count : 0;
}

/* The other way: a new string of the profiler's text, which ought to be UTF-8. */
static inline json_t *member_of_text(const char *text)
{
    json_t *string = json_string(text);
    return string ? string : json_string("[unreadable]");
}
