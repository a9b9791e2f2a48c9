#include "agent/render/text.h"
#include "agent/render/times.h"
#include "tests/support/test.h"
#include "tests/unit/render/sample.h"

#include <stdio.h>
#include <time.h>

#define HEADLINE "12:00:00.123456Z  Shop.Checkout.Total  thread 41  #7\n"

static void assert_output(struct sample *s, const char *expected)
{
    assert_string_equal(writer_as_text(&s->output), expected);
    writer_rewind(&s->output, 0);
}

SAMPLE_TEST(a_call_shows_its_outcome_and_its_cuts)
{
    sample_everything(s);
    assert_string_equal(
        sample_text(s),
        "12:00:00.123456Z  Shop.Checkout.Total  1.20 ms  THREW  thread 41 (Worker)  #7\n"
        "    trace 4bf92f35\n"
        "    this = <unreadable: no layout>\n"
        "    order = Order {\n"
        "      Id = 42\n"
        "      Tenant = \"acme\"... (5,000 chars in all)\n"
        "      Lines = [Line<Int32> { Sku = \"A\"... (2 chars in all), $odd = Read | Run }, "
        "... 2 more]\n"
        "    }\n"
        " => true\n"
        "    out amount = { \"token\": <redacted> }\n"
        " !! InvalidOperationException: no \"price\"\n"
        "      caused by InvalidOperationException\n\n");
}

SAMPLE_TEST(an_unfinished_call_says_so)
{
    s->call.ending = CALL_UNFINISHED;
    s->call.duration_ns = 125000000000;
    assert_string_equal(
        sample_text(s),
        "12:00:00.123456Z  Shop.Checkout.Total  UNFINISHED after 2m 05s  thread 41  #7\n\n");
}

static void assert_bytes(struct sample *s, const char *kept, uint32_t length, const char *expected)
{
    char line[200];
    sample_part(s, PART_ARGUMENT, 1);
    sample_bytes(s, kept, length);
    snprintf(line, sizeof line, HEADLINE "    amount = %s\n\n", expected);
    assert_string_equal(sample_text(s), line);
}

SAMPLE_TEST(bytes_that_are_utf8_are_text)
{
    assert_bytes(s, "\"é\"\r\n", 6, "utf8 \"\\\"é\\\"\\r\\n\"");
    assert_bytes(s, "a\xe2\x80\xae", 4, "utf8 \"a\\u202e\"");
    assert_bytes(s, "ab\xe2\x82", 9, "utf8 \"ab\"... (9 bytes in all)");
    assert_bytes(s, "ab\xe2\x82", 4, "base64 \"YWLigg==\"");
    assert_bytes(s, "\xc0\xaf", 2, "base64 \"wK8=\"");
    assert_bytes(s, "\x1b[m", 3, "base64 \"G1tt\"");
    assert_bytes(s, "", 0, "base64 \"\"");
}

SAMPLE_TEST(an_omitted_member_leaves_no_trace)
{
    sample_part(s, PART_ARGUMENT, 0);
    sample_object(s, SAMPLE_ORDER, 3);
    sample_tag(s, VALUE_OMITTED);
    sample_string(s, "acme");
    sample_tag(s, VALUE_OMITTED);
    assert_string_equal(sample_text(s), HEADLINE "    order = Order { Tenant = \"acme\" }\n\n");
}

SAMPLE_TEST(a_long_list_of_scalars_fills_its_lines)
{
    sample_part(s, PART_ARGUMENT, 1);
    sample_list(s, 1011);
    for (uint64_t i = 0; i < 11; i++)
        sample_number(s, VALUE_SIGNED, 1000000000 + i);
    sample_tag(s, VALUE_END);
    assert_string_equal(sample_text(s),
                        HEADLINE "    amount = [\n"
                                 "      1000000000, 1000000001, 1000000002, 1000000003, 1000000004,"
                                 " 1000000005, 1000000006,\n"
                                 "      1000000007, 1000000008, 1000000009, 1000000010\n"
                                 "      ... 1,000 more\n"
                                 "    ]\n\n");
}

SAMPLE_TEST(a_value_cannot_act_on_the_terminal)
{
    sample_part(s, PART_ARGUMENT, 2);
    sample_string(s, "\x1b[2J\r\n\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac\"\\\u00e9");
    assert_string_equal(
        sample_text(s),
        HEADLINE "    arg2 = \"\\u001b[2J\\r\\n\\u007f\\u009b\\u202e\\u202c\\\"\\\\\u00e9\"\n\n");
    writer_rewind(&s->output, 0);
    text_write_escaped(&s->output, "a\tb\x9b");
    assert_output(s, "a\\tb\ufffd");
}

SAMPLE_TEST(durations_have_three_digits)
{
    static const struct {
        int64_t ns;
        const char *text;
    } cases[] = {
        {0, "0 ns"},
        {999, "999 ns"},
        {1000, "1.00 us"},
        {9996, "10.0 us"},
        {123456, "123 us"},
        {999500, "1.00 ms"},
        {1050000000, "1.05 s"},
        {59940000000, "59.9 s"},
        {60000000000, "1m 00s"},
        {7380000000000, "2h 03m"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_write_duration(&s->output, cases[i].ns);
        assert_output(s, cases[i].text);
    }
}

SAMPLE_TEST(short_type_names_lose_every_namespace)
{
    text_write_short_type(&s->output, "System.Collections.Dictionary<string, Shop.Order[]>");
    assert_output(s, "Dictionary<string, Order[]>");
}

SAMPLE_TEST(times_agree_with_the_c_library)
{
    for (time_t seconds = 0; seconds < 9000000000; seconds += 86399 * 3) {
        struct tm parts;
        char expected[40];
        strftime(expected, sizeof expected, "%FT%T.000999Z", gmtime_r(&seconds, &parts));
        times_write_rfc3339(&s->output, seconds * 1000000000 + 999999);
        assert_output(s, expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_ROW(a_call_shows_its_outcome_and_its_cuts),
        SAMPLE_ROW(an_unfinished_call_says_so),
        SAMPLE_ROW(bytes_that_are_utf8_are_text),
        SAMPLE_ROW(an_omitted_member_leaves_no_trace),
        SAMPLE_ROW(a_long_list_of_scalars_fills_its_lines),
        SAMPLE_ROW(a_value_cannot_act_on_the_terminal),
        SAMPLE_ROW(durations_have_three_digits),
        SAMPLE_ROW(short_type_names_lose_every_namespace),
        SAMPLE_ROW(times_agree_with_the_c_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
