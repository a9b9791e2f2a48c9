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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_parameter_with_a_secret_name_is_redacted),
        cmocka_unit_test(a_path_that_does_not_line_up_keeps_only_the_literals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
