/* Tables that say what each member of a request may hold. They are the only list of a kind's
 * fields: the check of a request, its OpenAPI schema, its command's flags and the page's form all
 * come from them. */
#pragma once

#include "profiler/shared/base/error.h"

#include <jansson.h>
#include <stdint.h>

enum field_type {
    FIELD_FLAG,
    FIELD_NUMBER,   /* whole */
    FIELD_SHARE,    /* above 0 and up to 1; its value is in parts of `most` */
    FIELD_DURATION, /* seconds, or text such as "90s"; its value and limits are in milliseconds */
    FIELD_TEXT,     /* `most` counts characters */
    FIELD_NAME,     /* text, or a whole number that is taken as text */
    FIELD_TEXTS,    /* a text or a list of them, whose value is a list; `most` counts them */
    FIELD_CHOICE,   /* its value is the index in `choices` */
};

enum {
    FIELD_LISTED_TEXT_MAX_CHARS = 4096
};

/* A table ends with a row that has no name. */
struct field {
    const char *name;
    enum field_type type;
    bool required;
    int64_t fallback, least, most;
    const char *const *choices; /* ended by NULL */
    const char *example;        /* as JSON, for messages */
    const char *about;          /* its description in the schema */
    /* For the page's form, which leaves out a field with no label. */
    const char *label, *placeholder, *hint;
    const char *input;   /* in place of the one for its type; see web/src/forms/fields.js */
    const char *initial; /* where another value than the default is wiser on the page */
    bool is_main;        /* it is not under "More options" */
};

/* Returns an object with the value of each field of `tables`, which NULL ends; or NULL with
 * ERR_INVALID. A member that is null counts as absent. */
json_t *fields_check(const json_t *request, const struct field *const *tables, struct error *err);

/* These read that object. A flag, a duration and a choice are numbers. */
int64_t fields_number(const json_t *values, const char *name);
const char *fields_text(const json_t *values, const char *name); /* NULL if absent */
/* Fills at most `room` items, and returns how many. */
size_t fields_texts(const json_t *values, const char *name, const char **items, size_t room);

/* Text such as "90s" or "1h 30m"; a bare number counts seconds. NaN for anything else. */
double fields_parse_duration_ms(const char *text);

/* The JSON Schema of a request with these tables, or NULL when out of memory. */
json_t *fields_schema(const struct field *const *tables);
