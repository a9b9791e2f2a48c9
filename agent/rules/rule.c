#include "agent/rules/rule.h"

#include "agent/kinds/counters/counter_event.h"
#include "agent/kinds/counters/meters.h"
#include "agent/kinds/counters/runtime_counters.h"
#include "agent/render/members.h"
#include "agent/support/document.h"
#include "profiler/shared/base/glob.h"

#include <stdlib.h>

#define ON_CHOICES                                                                                 \
    "\"start\", \"always\", {\"counter\": \"cpu\", \"above\": 0.8, \"for\": \"10s\"} or "          \
    "{\"exception\": \"TimeoutException\"}"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

enum {
    DAY_MS = 24 * 3600 * 1000,
    DEFAULT_COOLDOWN_MS = 10 * 60 * 1000,
};

/* `on` and `captures` are here for their names. No type of field fits their values. */
static const struct field rule_fields[] = {
    {"name", FIELD_TEXT, .required = true, .most = OWNER_RULE_BYTES - 1, .example = "\"hot\""},
    {"process", FIELD_TEXT, .most = 256, .example = "\"Shop*\""},
    {"on", .type = FIELD_FLAG},
    {"captures", .type = FIELD_FLAG},
    {"cooldown", FIELD_DURATION, .fallback = DEFAULT_COOLDOWN_MS, .most = INT64_C(30) * DAY_MS},
    {"keep", FIELD_NUMBER, .fallback = 20, .least = 1, .most = 1000},
    {0},
};
static const struct field counter_fields[] = {
    {"counter", FIELD_TEXT, .required = true, .most = 256, .example = "\"cpu\""},
    {"above", .type = FIELD_FLAG},
    {"for", FIELD_DURATION, .most = DAY_MS},
    {0},
};
static const struct field exception_fields[] = {
    {"exception", FIELD_TEXTS, .required = true, .most = 100, .example = "\"TimeoutException\""},
    {0},
};

/* As fields_check, but the values of the members `own`, which NULL ends, are the caller's job. */
static json_t *check_fields(const json_t *given, const struct field *table, const char *const *own,
                            struct error *err)
{
    json_t *rest = document_checked(json_copy((json_t *)given), err);
    for (; rest && *own; own++)
        json_object_del(rest, *own);
    json_t *values = rest ? fields_check(rest, (const struct field *[]){table, NULL}, err) : NULL;
    json_decref(rest);
    return values;
}

static bool check_request(json_t *given, struct error *err)
{
    struct capture_request request = {0};
    bool is_valid =
        (given || error_out_of_memory(err)) && capture_request_parse(&request, given, err);
    capture_request_free(&request);
    json_decref(given);
    return is_valid;
}

static bool take_name(struct rule *rule, const char *name, struct error *err)
{
    const char *rest = name + (rule->source == RULE_BUILT_IN && name[0] == '@');
    snprintf(rule->name, sizeof rule->name, "%s", name);
    return (!strchr("._-", *rest) && !rest[strspn(rest, NAME_CHARACTERS)]) ||
           error_set(err, ERR_INVALID,
                     "\"name\" is \"%s\", but must begin with a letter or a digit, and hold only "
                     "those and . _ -",
                     name);
}

static bool check_counter(const char *name, const json_t *above, struct error *err)
{
    if (!json_is_number(above))
        return error_set(err, ERR_INVALID, "\"above\" must be a number, as in \"above\": 0.8");
    if (strchr(name, '/')) {
        char meter[1024];
        snprintf(meter, sizeof meter, "%.*s", (int)strcspn(name, "/"), name);
        return meters_check_name(meter, err);
    }
    const char *unit = runtime_counters_unit(name, err);
    if (unit && strcmp(unit, UNIT_SHARE) == 0 && json_number_value(above) >= 1)
        return error_set(err, ERR_INVALID,
                         "\"above\" is %.15g, but %s is a share from 0 to 1; write 0.8 for 80%%",
                         json_number_value(above), name);
    return unit;
}

static bool take_counter(struct rule *rule, const json_t *on, struct error *err)
{
    json_t *values = check_fields(on, counter_fields, (const char *[]){"above", NULL}, err);
    const json_t *above = json_object_get(on, "above");
    rule->on = ON_COUNTER;
    rule->above = json_number_value(above);
    rule->for_ms = fields_number(values, "for");
    bool is_valid = values && check_counter(fields_text(values, "counter"), above, err);
    json_decref(values);
    return is_valid;
}

static bool take_exception(struct rule *rule, const json_t *on, struct error *err)
{
    json_t *values = check_fields(on, exception_fields, (const char *[]){NULL}, err);
    rule->on = ON_EXCEPTION;
    bool is_valid = values && check_request(rule_exception_request(rule), err);
    json_decref(values);
    return is_valid;
}

static bool take_trigger(struct rule *rule, const json_t *on, struct error *err)
{
    static const char *const words[] = {[ON_START] = "start", [ON_ALWAYS] = "always"};
    const char *word = json_string_value(on);
    rule->condition = on;
    for (rule->on = ON_START; word && rule->on < COUNT_OF(words); rule->on++)
        if (strcmp(word, words[rule->on]) == 0)
            return true;
    if (json_object_get(on, "exception"))
        return take_exception(rule, on, err) || error_wrap(err, "\"on\"");
    if (json_object_get(on, "counter") || json_object_get(on, "above"))
        return take_counter(rule, on, err) || error_wrap(err, "\"on\"");
    return error_set(err, ERR_INVALID, "\"on\" must be " ON_CHOICES);
}

static bool take_requests(struct rule *rule, const json_t *list, struct rule_part *faulty,
                          struct error *err)
{
    rule->requests = list;
    if (json_array_size(list) < 1 || json_array_size(list) > RULE_MAX_CAPTURES)
        return error_set(err, ERR_INVALID,
                         "\"captures\" must be a list of 1 to %d requests, as in \"captures\": "
                         "[{\"kind\": \"stacks\"}]",
                         RULE_MAX_CAPTURES);
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *request = json_array_get(list, i);
        *faulty = (struct rule_part){"captures", i};
        if (json_object_get(request, "process"))
            error_set(err, ERR_INVALID, "\"process\" belongs to the rule; move it there");
        else if (check_request(json_incref(request), err))
            continue;
        return error_wrap(err, "\"captures\"[%zu]", i);
    }
    return true;
}

static bool take_definition(struct rule *rule, struct rule_part *faulty, struct error *err)
{
    const json_t *given = rule->definition;
    if (json_dumpb(given, NULL, 0, JSON_COMPACT) > RULE_MAX_BYTES)
        return error_set(err, ERR_INVALID, "the rule is larger than %d KiB", RULE_MAX_BYTES >> 10);
    json_t *values =
        check_fields(given, rule_fields, (const char *[]){"on", "captures", NULL}, err);
    bool is_named = values && take_name(rule, fields_text(values, "name"), err);
    rule->process = member_text(given, "process");
    rule->cooldown_ms = fields_number(values, "cooldown");
    rule->keep = (uint32_t)fields_number(values, "keep");
    json_decref(values);
    if (!is_named)
        return false;
    faulty->member = "on";
    if (!take_trigger(rule, json_object_get(given, "on"), err))
        return false;
    faulty->member = NULL;
    return take_requests(rule, json_object_get(given, "captures"), faulty, err);
}

static struct rule *create(const json_t *given, enum rule_source source)
{
    struct rule *rule = calloc(1, sizeof *rule);
    if (!rule)
        return NULL;
    *rule = (struct rule){.source = source, .definition = json_deep_copy(given), .references = 1};
    if (rule->definition)
        return rule;
    free(rule);
    return NULL;
}

static bool add_default(json_t *definition, const char *name, json_t *value)
{
    const json_t *given = json_object_get(definition, name);
    if (!given || json_is_null(given))
        return json_object_set_new(definition, name, value) == 0;
    json_decref(value);
    return true;
}

struct rule *rule_parse(const json_t *given, enum rule_source source, struct rule_part *faulty,
                        struct error *err)
{
    static const char *const listed_only[] = {"source", "fired", "last_fired", "last_error"};
    *faulty = (struct rule_part){0};
    if (!json_is_object(given)) {
        error_set(err, ERR_INVALID,
                  "a rule must be a JSON object with \"name\", \"on\" and \"captures\"");
        return NULL;
    }
    struct rule *rule = create(given, source);
    if (!rule) {
        error_out_of_memory(err);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(listed_only); i++)
        json_object_del(rule->definition, listed_only[i]);
    if (take_definition(rule, faulty, err) &&
        ((add_default(rule->definition, "cooldown", json_string("10m")) &&
          add_default(rule->definition, "keep", json_integer(rule->keep))) ||
         error_out_of_memory(err)))
        return rule;
    rule_release(rule);
    return NULL;
}

struct rule *rule_make_inert(const json_t *definition, enum rule_source source)
{
    const char *name = member_text(definition, "name");
    struct rule *rule = *name ? create(definition, source) : NULL;
    if (!rule)
        return NULL;
    snprintf(rule->name, sizeof rule->name, "%s", name);
    rule->on = ON_NEVER;
    rule->keep = UINT32_MAX;
    return rule;
}

struct rule *rule_hold(struct rule *rule)
{
    rule->references++;
    return rule;
}

void rule_release(struct rule *rule)
{
    if (!rule || --rule->references > 0)
        return;
    json_decref(rule->definition);
    free(rule);
}

bool rule_applies_to(const struct rule *rule, const char *process_name)
{
    return rule->on != ON_NEVER &&
           (!*rule->process || glob_matches(reader_of(rule->process, strlen(rule->process)),
                                            reader_of(process_name, strlen(process_name)), true));
}

json_t *rule_exception_request(const struct rule *rule)
{
    return json_pack("{s:s, s:O, s:i, s:b, s:i}", "kind", "exceptions", "types",
                     json_object_get(rule->condition, "exception"), "max_events", 1,
                     "keep_counting", false, "duration", REQUEST_MAX_DURATION_S);
}

const char *rule_source_name(enum rule_source source)
{
    static const char *const names[] = {
        [RULE_FROM_API] = "api", [RULE_FROM_FILE] = "file", [RULE_BUILT_IN] = "built_in"};
    return names[source];
}
