#include "agent/rules/rules_file.h"
#include "tests/support/test.h"

#define BODY "\"on\": \"start\", \"captures\": [{\"kind\": \"gc\", \"label\": \"a//b/*,]\"}]"
#define RULE "{\"name\": \"a\", " BODY "}"

static struct rule_list list;
static struct error err;

static bool parse(const char *text)
{
    rule_list_free(&list);
    return rules_file_parse(reader_of(text, strlen(text)), &list, &err);
}

TEST(a_file_as_people_save_it_gives_the_same_rule)
{
    static const char *const texts[] = {
        RULE,
        "{\"rules\": [{\"name\": \"a\", \"fired\": 3, \"last_error\": null, " BODY "}]}",
        "\xef\xbb\xbf[\r\n" RULE "\r\n]\r\n",
        "// rules\n[ /* \"one\" */ " RULE ", // the last\n]",
        "[{\"name\": \"a\", \"keep\": 20, " BODY ",},]",
    };
    assert_true(parse("[" RULE "]"));
    json_t *clean = json_incref(list.at[0]->definition);
    assert_string_equal(
        json_string_value(json_object_get(json_array_get(list.at[0]->requests, 0), "label")),
        "a//b/*,]");
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_true(parse(texts[i]));
        assert_int_equal(list.count, 1);
        assert_true(json_equal(list.at[0]->definition, clean));
    }
    json_decref(clean);
    assert_true(parse("[]"));
    assert_int_equal(list.count, 0);
}

TEST(a_mistake_names_its_line)
{
    static const struct {
        const char *text, *start, *cause;
    } mistakes[] = {
        {" // nothing\n", "line 1:", "write []"},
        {"[,]", "line 1:", "not valid JSON"},
        {"[\n" RULE "\n" RULE "]", "line 3:", "not valid JSON"},
        {"/* a\n b */ [\r\n" RULE ",\r\n" RULE "]", "line 4,", "an earlier rule"},
        {"[\r" RULE ",\r5]", "line 3:", "must be a JSON object"},
        {"[{\"name\": \"é\",\n\"keep\": 0,\n" BODY "}]", "line 2,", "\"keep\" is 0"},
        {"{\"rules\": [{\"name\": \"a\",\n\"on\":\n{\"counter\": \"cpu\",\n\"abov\": 1}}]}",
         "line 4,", "did you mean \"above\""},
        {"[{\"name\": \"a\",\n\"on\": \"never\"}]", "line 2,", "\"always\""},
        {"[{\"name\": \"a\", \"on\": \"start\",\n\"captures\": []}]", "line 2,", "1 to 8"},
        {"[{\"name\": \"a\", \"on\": \"start\", \"captures\": [{\"kind\": \"gc\"},\n{\"label\": "
         "\"x\",\n\"kind\": \"cpus\"}]}]",
         "line 3,", "did you mean \"cpu\""},
        {"[{\"name\": \"a\", \"on\": \"start\", \"captures\": [{\"kind\": \"arguments\",\n"
         "\"methods\": \"A\",\n\"when\": \"a ==\"}]}]",
         "line 3,", "when"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_false(parse(mistakes[i].text));
        if (!starts_with(err.detail, mistakes[i].start) || !strstr(err.detail, mistakes[i].cause))
            fail_msg("mistake %zu gave: %s", i, err.detail);
    }
    rule_list_free(&list);
    assert_false(rules_file_parse(reader_of("\xff\xfe[\0]\0", 6), &list, &err));
    assert_non_null(strstr(err.detail, "UTF-16"));
}

TEST(the_rule_past_the_limit_is_named)
{
    struct writer text = {0};
    writer_u8(&text, '[');
    for (int i = 1; i <= 101; i++)
        writer_format(&text, "{\"name\": \"r%d\", " BODY "},\n", i);
    writer_u8(&text, ']');
    assert_false(parse(writer_as_text(&text)));
    assert_string_equal(err.detail,
                        "line 101, in the rule \"r101\": there may be at most 100 rules");
    rule_list_free(&list);
    writer_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_as_people_save_it_gives_the_same_rule),
        cmocka_unit_test(a_mistake_names_its_line),
        cmocka_unit_test(the_rule_past_the_limit_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
