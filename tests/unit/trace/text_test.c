#include "agent/kinds/trace/tree_text.h"
#include "tests/support/test.h"

#include <stdbool.h>
#include <string.h>

static json_t *node(const char *method, json_int_t total_ns, json_t *children)
{
    return json_pack("{s:s, s:I, s:i, s:i, s:o*}", "method", method, "total_ns", total_ns,
                     "self_ns", 0, "calls", 1, "children", children);
}

static json_t *incomplete(json_t *light)
{
    json_object_set_new(light, "incomplete", json_true());
    return light;
}

/* The root takes a second. The text must have the one and lack the other. */
static void check(json_t *callees, const char *shown, const char *hidden)
{
    const json_int_t second = 1000000000;
    json_t *all = node("all", second, json_pack("[o]", node("Root", second, callees)));
    struct writer out = {0};
    tree_text_write(&out, all);
    const char *text = writer_as_text(&out);
    bool is_right = strstr(text, shown) && !strstr(text, hidden);
    if (!is_right)
        print_error("%s", text);
    writer_free(&out);
    json_decref(all);
    assert_true(is_right);
}

TEST(callees_under_one_percent_share_a_row)
{
    check(json_pack("[ooo]", node("Heavy", 10000000, NULL), node("Light1", 9999999, NULL),
                    node("Light2", 5, NULL)),
          "(2 callees under 1%)", "Light");
}

TEST(one_light_leaf_keeps_its_name)
{
    check(json_pack("[o]", node("Light", 5, NULL)), "Light", "under 1%");
}

TEST(a_callee_whose_time_is_not_known_is_never_folded)
{
    json_t *below = json_pack("[o]", incomplete(node("Suspect", 1, NULL)));
    check(json_pack("[ooo]", node("Caller", 5, below), node("Light1", 5, NULL),
                    node("Light2", 5, NULL)),
          "Suspect", "Light");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(callees_under_one_percent_share_a_row),
        cmocka_unit_test(one_light_leaf_keeps_its_name),
        cmocka_unit_test(a_callee_whose_time_is_not_known_is_never_folded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
