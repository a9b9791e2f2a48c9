#include "api/routes/openapi.h"
#include "api/routes/routes.h"
#include "tests/support/test.h"

#include <ctype.h>

static json_t *document;

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* NULL if it leads nowhere. */
static json_t *follow(const char *reference)
{
    json_t *node = document;
    for (const char *part = reference + strlen("#/"); node && *part; part += *part == '/') {
        size_t size = strcspn(part, "/");
        node = json_object_getn(node, part, size);
        part += size;
    }
    return node;
}

static json_t *operation_of(const struct route *route)
{
    char method[16] = "";
    for (size_t i = 0; route->method[i]; i++)
        method[i] = tolower((unsigned char)route->method[i]);
    json_t *found = json_object_get(json_object_get(follow("#/paths"), route->pattern), method);
    if (!found)
        fail_msg("api/openapi.json lacks %s %s", route->method, route->pattern);
    return found;
}

TEST(the_document_has_exactly_the_routes_of_the_table)
{
    for (size_t i = 0; i < route_count; i++)
        operation_of(&routes[i]);
    size_t described = 0;
    const char *path;
    json_t *item;
    json_object_foreach (follow("#/paths"), path, item)
        described += json_object_size(item);
    assert_int_equal(described, route_count);
}

TEST(the_document_gives_each_route_its_query_parameters)
{
    for (const struct route *route = routes; route < routes + route_count; route++) {
        struct writer taken = {0}, described = {0};
        for (size_t i = 0; i < REQUEST_MAX_PARAMETERS && route->parameters[i]; i++)
            writer_format(&taken, "%s?%s ", route->pattern, route->parameters[i]);
        json_t *parameters = json_object_get(operation_of(route), "parameters");
        for (size_t i = 0; i < json_array_size(parameters); i++) {
            json_t *parameter = json_array_get(parameters, i);
            if (text_at(parameter, "$ref"))
                parameter = follow(text_at(parameter, "$ref"));
            if (strcmp(text_at(parameter, "in"), "query") == 0)
                writer_format(&described, "%s?%s ", route->pattern, text_at(parameter, "name"));
        }
        assert_string_equal(writer_as_text(&described), writer_as_text(&taken));
        writer_free(&taken);
        writer_free(&described);
    }
}

TEST(the_document_gives_each_route_its_scope_and_only_the_full_one_goes_beyond_get)
{
    static const char *const scopes[] = {
        [ACCESS_LIVENESS] = "", [ACCESS_PUBLIC] = "",      [ACCESS_METRICS] = "metrics",
        [ACCESS_READ] = "read", [ACCESS_INSPECT] = "read", [ACCESS_CONTROL] = "full"};
    for (const struct route *route = routes; route < routes + route_count; route++) {
        assert_int_not_equal(route->access, ACCESS_NOBODY);
        assert_int_equal(route->access != ACCESS_CONTROL, strcmp(route->method, "GET") == 0);
        json_t *security = json_object_get(operation_of(route), "security");
        assert_non_null(security);
        const char *scope = "";
        json_unpack(security, "[{s:[s]}]", "token", &scope);
        assert_string_equal(scope, scopes[route->access]);
    }
}

static size_t check_references(json_t *node)
{
    const char *key, *reference = text_at(node, "$ref");
    if (reference && !follow(reference))
        fail_msg("api/openapi.json has no %s", reference);
    size_t count = reference != NULL;
    json_t *child;
    json_object_foreach (node, key, child)
        count += check_references(child);
    for (size_t i = 0; i < json_array_size(node); i++)
        count += check_references(json_array_get(node, i));
    return count;
}

TEST(every_reference_leads_somewhere)
{
    assert_true(check_references(document) > route_count);
}

int main(void)
{
    document = openapi_document();
    if (!document)
        print_error("api/openapi.json is not valid JSON, or has a name twice\n");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_document_has_exactly_the_routes_of_the_table),
        cmocka_unit_test(the_document_gives_each_route_its_query_parameters),
        cmocka_unit_test(
            the_document_gives_each_route_its_scope_and_only_the_full_one_goes_beyond_get),
        cmocka_unit_test(every_reference_leads_somewhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
