#include "api/routes/request.h"

#include "agent/support/nearest.h"
#include "agent/support/typed_text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

bool request_add_parameter(struct request *request, const char *const known[REQUEST_MAX_PARAMETERS],
                           const char *name, const char *value, struct error *err)
{
    if (request_text(request, name))
        return error_set(err, ERR_INVALID, "the query parameter \"%s\" is given twice", name);
    size_t count = 0;
    for (; count < REQUEST_MAX_PARAMETERS && known[count]; count++) {
        if (strcmp(known[count], name) == 0) {
            request->parameters[request->parameter_count++] =
                (struct parameter){name, value ? value : ""};
            return true;
        }
    }
    error_set(err, ERR_INVALID, "unknown query parameter \"%.100s\"", name);
    if (count == 0)
        return error_append(err, "; this route takes none");
    return nearest_suggest(err, name, known, count);
}

const char *request_text(const struct request *request, const char *name)
{
    for (size_t i = 0; i < request->parameter_count; i++)
        if (strcmp(request->parameters[i].name, name) == 0)
            return request->parameters[i].value;
    return NULL;
}

/* Python's clients write True, so case does not matter. */
bool request_flag(const struct request *request, const char *name, bool *value, struct error *err)
{
    const char *text = request_text(request, name);
    if (!text)
        return true;
    *value = !*text || strcasecmp(text, "true") == 0 || strcmp(text, "1") == 0;
    return *value || strcasecmp(text, "false") == 0 || strcmp(text, "0") == 0 ||
           error_set(err, ERR_INVALID,
                     "the query parameter \"%s\" must be true or false, not \"%.100s\"", name,
                     text);
}

bool request_number(const struct request *request, const char *name, uint64_t least, uint64_t most,
                    uint64_t *value, struct error *err)
{
    const char *text = request_text(request, name);
    if (!text)
        return true;
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && errno == 0 && *value >= least && *value <= most)
        return true;
    return error_set(err, ERR_INVALID,
                     "the query parameter \"%s\" must be a whole number from %" PRIu64
                     " to %" PRIu64 ", not \"%.100s\"",
                     name, least, most, text);
}

bool request_format(const struct request *request, enum output_format *value, struct error *err)
{
    const char *names[FORMAT_COUNT];
    const char *text = request_text(request, "format");
    if (!text)
        return true;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        names[i] = output_format_name((enum output_format)i);
        if (strcasecmp(text, names[i]) == 0) {
            *value = (enum output_format)i;
            return true;
        }
    }
    error_set(err, ERR_INVALID, "unknown format \"%.100s\"", text);
    return nearest_suggest(err, text, names, COUNT_OF(names));
}

json_t *request_json(const struct request *request, struct error *err)
{
    static const char example[] = "{\"kind\":\"arguments\",\"methods\":\"Type.Method\"}";
    struct reader text = typed_text_skip_bom(writer_contents(&request->body));
    if (text.left == 0) {
        error_set(err, ERR_INVALID, "the body is empty; send a JSON object such as %s", example);
        return NULL;
    }
    json_error_t syntax;
    json_t *json = json_loadb((const char *)text.next, text.left,
                              JSON_DECODE_ANY | JSON_REJECT_DUPLICATES, &syntax);
    if (json_is_object(json))
        return json;
    if (json)
        error_set(err, ERR_INVALID, "the body must be a JSON object such as %s", example);
    else
        error_set(err, ERR_INVALID, "the body is not valid JSON in UTF-8: line %d, column %d: %s",
                  syntax.line, syntax.column, syntax.text);
    json_decref(json);
    return NULL;
}
