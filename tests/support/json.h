/* Reads and checks JSON. In JSON text that a test writes, ' stands for ", so that it needs no
 * backslashes; write \\u0027 for an apostrophe.
 * A path is like "events[0].arguments.order", and "" is the whole document. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <jansson.h>
#include <stdint.h>

/* Parses real JSON, such as a reply. */
json_t *doc_parse(const char *text);
/* Parses a test's own JSON text. */
PRINTF_LIKE(1, 2) json_t *doc_make(const char *format, ...);
const char *doc_dump(const json_t *doc);

/* NULL if there is nothing at the path. */
json_t *doc_find(json_t *doc, const char *path);
/* These fail the test unless the path leads to such a value. */
const char *doc_text(json_t *doc, const char *path);
int64_t doc_integer(json_t *doc, const char *path);
size_t doc_length(json_t *doc, const char *path);

/* The first element of the array at `path` that has these members, as in assert_json_has. */
PRINTF_LIKE(3, 4) json_t *doc_select(json_t *doc, const char *path, const char *format, ...);

/* assert_json(doc, path, format, ...): the value at the path equals this JSON text. */
#define assert_json(...) doc_check(__FILE__, __LINE__, DOC_EQUALS, __VA_ARGS__)
/* The same, but objects at any depth may have more members than the text gives. */
#define assert_json_has(...) doc_check(__FILE__, __LINE__, DOC_HAS, __VA_ARGS__)
/* The same for two whole documents. */
#define assert_doc_has(doc, expected) doc_compare(__FILE__, __LINE__, DOC_HAS, doc, "", expected)
#define assert_json_absent(doc, path) doc_check_absent(__FILE__, __LINE__, doc, path)

enum doc_match {
    DOC_EQUALS,
    DOC_HAS
};

PRINTF_LIKE(6, 7)
void doc_check(const char *file, int line, enum doc_match match, json_t *doc, const char *path,
               const char *format, ...);
void doc_compare(const char *file, int line, enum doc_match match, json_t *doc, const char *path,
                 json_t *expected);
void doc_check_absent(const char *file, int line, json_t *doc, const char *path);
