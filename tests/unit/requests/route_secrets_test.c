#include "agent/kinds/requests/route_secrets.h"
#include "tests/support/test.h"

/* `expected` is NULL where the route names no secret. */
static void assert_path(const char *route, const char *path, const char *expected)
{
    struct secret_names rules;
    assert_true(secret_names_load(&rules, (struct reader){0}, (struct reader){0}));
    struct writer out = {0};
    assert_int_equal(route_secrets_redact(&out, path, route, &rules), expected != NULL);
    assert_string_equal(writer_as_text(&out), expected ? expected : "");
    writer_free(&out);
    secret_names_free(&rules);
}

TEST(only_a_parameter_with_a_secret_name_is_redacted)
{
    assert_path("/token/{id:int}", "/token/7", NULL);
    assert_path("/", "/", NULL);
    assert_path("/reset/{token}/{step}", "/Reset/abc/2", "/Reset/<redacted>/2");
    assert_path("/{id}/{apiKey:guid}", "/7/abc", "/7/<redacted>");
    assert_path("/files/{name}.{secret}", "/files/a.b", "/files/<redacted>");
}

TEST(a_path_that_does_not_line_up_keeps_only_the_literals)
{
    assert_path("/reset/{token}", "/base/reset/abc", "/<redacted>/reset/<redacted>");
    assert_path("/reset/{token}", "/reset/abc/", "/reset/<redacted>/");
    assert_path("/reset/{token}/{id}", "/r/7/abc", "/<redacted>/<redacted>/<redacted>");
    assert_path("/{token}/{page?}", "/base/abc", "/<redacted>/<redacted>");
    assert_path("/open/{**token}", "/open/a/b", "/open/<redacted>/<redacted>");
}

/* `known` is another route of the app. */
static void assert_stray(const char *known, const char *route, const char *path,
                         const char *expected)
{
    struct secret_names rules;
    assert_true(secret_names_load(&rules, (struct reader){0}, (struct reader){0}));
    struct route_set set = {0};
    route_set_add(&set, "/orders/{id}", &rules);
    route_set_add(&set, known, &rules);
    struct writer out = {0};
    assert_false(route_secrets_are_settled(path, route));
    assert_int_equal(route_secrets_redact_stray(&out, path, *route, &set),
                     strcmp(path, expected) != 0);
    assert_string_equal(writer_as_text(&out), expected);
    writer_free(&out);
    route_set_free(&set);
    secret_names_free(&rules);
}

TEST(a_path_with_no_route_is_judged_by_the_other_routes)
{
    assert_stray("/api/reset/{token}", "", "/api/Reset/abc", "/api/Reset/<redacted>");
    assert_stray("/api/reset/{token}", "", "/b/reset/abc/", "/<redacted>/reset/<redacted>/");
    assert_stray("/api/reset/{token}", "", "/api/users/7", "/api/users/7");
    assert_stray("{token}/confirm", "", "/abc/confirm", "/<redacted>/confirm");
    assert_stray("~/[controller]/{token}", "", "/orders/a/b", "/orders/<redacted>/<redacted>");
    assert_stray("/reset/{token}", "/{*path:nonfile}", "/reset/abc/2",
                 "/reset/<redacted>/<redacted>");
    assert_stray("/reset/{token}", "/rewritten", "/reset/abc", "/reset/<redacted>");
    assert_true(route_secrets_are_settled("/base/Orders/reset", "/orders/{id?}"));
}

TEST(a_mistyped_path_loses_what_looks_like_a_token)
{
    assert_stray("/", "", "/rest/0f8fad5b-d9cb-469f-a165-70867728950e", "/rest/<redacted>");
    assert_stray("/", "", "/best-of-2024/app.3f2a1b0c9d8e7f.js",
                 "/best-of-2024/app.3f2a1b0c9d8e7f.js");
    assert_stray("/", "/{**rest}", "/carts/3f2a1b0c9d8e7f", "/carts/3f2a1b0c9d8e7f");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_parameter_with_a_secret_name_is_redacted),
        cmocka_unit_test(a_path_that_does_not_line_up_keeps_only_the_literals),
        cmocka_unit_test(a_path_with_no_route_is_judged_by_the_other_routes),
        cmocka_unit_test(a_mistyped_path_loses_what_looks_like_a_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
