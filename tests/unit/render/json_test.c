/* The spellings of numbers, enums, Guids and dates are those that .NET 10 printed. */
#include "tests/support/test.h"
#include "tests/unit/render/sample.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define HEAD                                                                                       \
    "{'seq':7,'time':'2024-05-01T12:00:00.123456Z','thread':{'id':41,'name':null},"                \
    "'method':'Shop.Checkout.Total','signature':'decimal Total(Order order, int amount)'"

/* In `expected`, ' stands for ". */
static void assert_json(struct sample *s, const char *expected)
{
    char *wanted = strdup(expected);
    for (char *c = wanted; (c = strchr(c, '\''));)
        *c = '"';
    assert_string_equal(sample_json(s), wanted);
    free(wanted);
}

static struct sample *argument(struct sample *s)
{
    sample_part(s, PART_ARGUMENT, 0);
    return s;
}

static void assert_shortened(struct sample *s, const char *value, const char *cuts)
{
    struct writer expected = {0};
    writer_format(&expected, HEAD ",'arguments':{'order':%s}", value);
    writer_format(&expected, cuts ? ",'cut':[%s]}" : "}%s", cuts ? cuts : "");
    assert_json(s, writer_as_text(&expected));
    writer_free(&expected);
}

static void assert_value(struct sample *s, const char *value)
{
    assert_shortened(s, value, NULL);
}

static void assert_number(struct sample *s, enum value_tag tag, uint64_t bits, const char *value)
{
    sample_number(argument(s), tag, bits);
    assert_value(s, value);
}

SAMPLE_TEST(an_event_has_every_part_under_its_name)
{
    sample_everything(s);
    assert_json(
        s, "{'seq':7,'time':'2024-05-01T12:00:00.123456Z','thread':{'id':41,'name':'Worker'},"
           "'method':'Shop.Checkout.Total','signature':'decimal Total(Order order, int amount)',"
           "'arguments':{'order':{'$type':'Shop.Order','Id':42,'Tenant':'acme','Lines':"
           "[{'$type':'Shop.Line<System.Int32>','Sku':'A','$$odd':'Read, Run'}]}},"
           "'this':{'$cut':'unreadable','$reason':'no layout'},'return':true,"
           "'out':{'amount':{'token':{'$cut':'redacted'}}},"
           "'exception':{'type':'System.InvalidOperationException','message':'no \\'price\\'',"
           "'inner':{'type':'System.InvalidOperationException','message':null}},"
           "'duration_ns':1204000,'trace_id':'4bf92f35',"
           "'cut':[{'path':'arguments.order.Tenant','length':5000},"
           "{'path':'arguments.order.Lines[0].Sku','length':2},"
           "{'path':'arguments.order.Lines','length':3}]}");
}

SAMPLE_TEST(an_unfinished_call_has_no_duration)
{
    s->call.ending = CALL_UNFINISHED;
    s->call.duration_ns = 5;
    assert_json(s, HEAD ",'arguments':{},'unfinished':true,'running_ns':5}");
    s->call.duration_ns = -1;
    assert_json(s, HEAD ",'arguments':{},'unfinished':true}");
}

SAMPLE_TEST(selected_paths_replace_the_arguments)
{
    static const char *const paths[] = {"order.Id", "$return"};
    s->call.select_paths = paths;
    s->call.select_path_count = COUNT_OF(paths);
    sample_part(s, PART_SELECTED, 0);
    sample_number(s, VALUE_SIGNED, 1);
    sample_part(s, PART_SELECTED, 1);
    sample_shortened(s, "a", 2);
    assert_json(s, HEAD ",'selected':{'order.Id':1,'$return':'a'},"
                        "'cut':[{'path':'selected[\\'$return\\']','length':2}]}");
}

SAMPLE_TEST(integers_that_a_double_would_round_are_strings)
{
    const int64_t limit = INT64_C(1) << 53;
    assert_number(s, VALUE_SIGNED, limit, "9007199254740992");
    assert_number(s, VALUE_SIGNED, limit + 1, "'9007199254740993'");
    assert_number(s, VALUE_SIGNED, -limit, "-9007199254740992");
    assert_number(s, VALUE_SIGNED, -limit - 1, "'-9007199254740993'");
    assert_number(s, VALUE_SIGNED, INT64_MIN, "'-9223372036854775808'");
    assert_number(s, VALUE_UNSIGNED, UINT64_MAX, "'18446744073709551615'");
}

SAMPLE_TEST(floats_have_the_fewest_digits_that_read_back)
{
    static const struct {
        bool narrow;
        double number;
        const char *json;
    } cases[] = {
        {false, 0.1, "0.1"},
        {false, 0.1 + 0.2, "0.30000000000000004"},
        {false, DBL_TRUE_MIN, "5e-324"},
        {false, DBL_MAX, "1.7976931348623157e+308"},
        {false, -0.0, "-0"},
        {false, 1e21, "1e+21"},
        {false, -100, "-100"},
        {false, NAN, "'NaN'"},
        {false, INFINITY, "'Infinity'"},
        {true, -INFINITY, "'-Infinity'"},
        {true, 0.1, "0.1"},
        {true, 16777216, "16777216"},
        {true, FLT_TRUE_MIN, "1e-45"},
        {true, FLT_MAX, "3.4028235e+38"},
        {true, 1.0 / 3, "0.33333334"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t bits = 0;
        if (cases[i].narrow)
            memcpy(&bits, &(float){(float)cases[i].number}, sizeof(float));
        else
            memcpy(&bits, &cases[i].number, sizeof(double));
        assert_number(s, cases[i].narrow ? VALUE_FLOAT32 : VALUE_FLOAT64, bits, cases[i].json);
    }
}

SAMPLE_TEST(decimals_keep_their_scale)
{
    static const struct {
        uint32_t flags, high;
        uint64_t low;
        const char *json;
    } cases[] = {
        {0x00020000, 0, 1990, "'19.90'"},
        {0x80030000, 0, 1, "'-0.001'"},
        {0, UINT32_MAX, UINT64_MAX, "'79228162514264337593543950335'"},
        {0x80020000, 0, 0, "'0.00'"},
        {0x001c0000, 0, 1, "'0.0000000000000000000000000001'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sample_tag(argument(s), VALUE_DECIMAL);
        writer_u32(&s->parts, cases[i].flags);
        writer_u32(&s->parts, cases[i].high);
        writer_u64(&s->parts, cases[i].low);
        assert_value(s, cases[i].json);
    }
}

SAMPLE_TEST(enums_are_names_where_they_have_them)
{
    static const struct {
        enum sample_type type;
        int64_t value;
        const char *json;
    } cases[] = {
        {SAMPLE_ACCESS, 0, "0"},
        {SAMPLE_ACCESS, 3, "'Both'"},
        {SAMPLE_ACCESS, 7, "'Both, Run'"},
        {SAMPLE_ACCESS, 9, "9"},
        {SAMPLE_ACCESS, -2147483647, "'Read, Top'"},
        {SAMPLE_ACCESS, -1, "-1"},
        {SAMPLE_COLOUR, 0, "'Red'"},
        {SAMPLE_COLOUR, 1, "'Green'"},
        {SAMPLE_COLOUR, 3, "3"},
        {SAMPLE_COLOUR, -1, "'18446744073709551615'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sample_enum(argument(s), cases[i].type, cases[i].value);
        assert_value(s, cases[i].json);
    }
}

SAMPLE_TEST(dates_are_as_system_text_json_writes_them)
{
    const uint64_t utc = UINT64_C(1) << 62, local = UINT64_C(2) << 62;
    const struct {
        uint64_t ticks;
        const char *json;
        enum value_tag tag;
        int16_t offset;
    } cases[] = {
        {utc | 638448479991230000, "'2024-02-29T23:59:59.123Z'", VALUE_DATE_TIME, 0},
        {0, "'0001-01-01T00:00:00'", VALUE_DATE_TIME, 60},
        {3155378975999999999, "'9999-12-31T23:59:59.9999999'", VALUE_DATE_TIME, 0},
        {local | 599317093230000000, "'1900-03-01T01:02:03-05:00'", VALUE_DATE_TIME, -300},
        {local | 631138213230000001, "'2000-12-31T01:02:03.0000001'", VALUE_DATE_TIME, INT16_MIN},
        {638396460000000000, "'2024-01-01T00:30:00+05:30'", VALUE_DATE_TIME_OFFSET, 330},
        {638396640005000000, "'2024-01-01T00:00:00.5+00:00'", VALUE_DATE_TIME_OFFSET, 0},
        {630822870000000000, "'1999-12-31T22:00:00-03:30'", VALUE_DATE_TIME_OFFSET, -210},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sample_number(argument(s), cases[i].tag, cases[i].ticks);
        writer_u16(&s->parts, (uint16_t)cases[i].offset);
        assert_value(s, cases[i].json);
    }
    assert_number(s, VALUE_TIME_SPAN, INT64_MIN, "'-10675199.02:48:05.4775808'");
    assert_number(s, VALUE_TIME_SPAN, 937845000000, "'1.02:03:04.5000000'");
    assert_number(s, VALUE_TIME_SPAN, -1, "'-00:00:00.0000001'");
    assert_number(s, VALUE_TIME_ONLY, 471000000000, "'13:05:00'");
    assert_number(s, VALUE_TIME_ONLY, 471061200000, "'13:05:06.1200000'");
    assert_number(s, VALUE_DATE_ONLY, 766702, "'2100-02-28'");
    assert_number(s, VALUE_DATE_ONLY, 3652058, "'9999-12-31'");
}

SAMPLE_TEST(a_guid_begins_with_three_little_endian_groups)
{
    sample_tag(argument(s), VALUE_GUID);
    writer_bytes(&s->parts, "\x33\x22\x11\x00\x55\x44\x77\x66\x88\x99\xaa\xbb\xcc\xdd\xee\xff", 16);
    assert_value(s, "'00112233-4455-6677-8899-aabbccddeeff'");
}

/* RFC 4648 section 10. */
SAMPLE_TEST(bytes_are_base64)
{
    static const char *const json[] = {"''",         "'Zg=='",     "'Zm8='",    "'Zm9v'",
                                       "'Zm9vYg=='", "'Zm9vYmE='", "'Zm9vYmFy'"};
    for (uint32_t kept = 0; kept <= 6; kept++) {
        sample_tag(argument(s), VALUE_BYTES);
        writer_u32(&s->parts, 6);
        writer_u32(&s->parts, kept);
        writer_bytes(&s->parts, "foobar", kept);
        struct writer expected = {0};
        writer_format(&expected, HEAD ",'arguments':{'order':%s}%s%s}", json[kept],
                      kept < 6 ? ",'cut':[{'path':'arguments.order','length':6}]" : "",
                      kept > 0 ? ",'utf8':['arguments.order']" : "");
        assert_json(s, writer_as_text(&expected));
        writer_free(&expected);
    }
}

SAMPLE_TEST(strings_are_escaped_and_a_lone_surrogate_is_replaced)
{
    static const uint16_t units[] = {'\\', '\n', 0, 0x9b, 0x202e, 0xe9, 0xd83d, 0xde00, 0xd83d};
    sample_tag(argument(s), VALUE_STRING);
    writer_u32(&s->parts, COUNT_OF(units));
    writer_u32(&s->parts, COUNT_OF(units));
    writer_bytes(&s->parts, units, sizeof units);
    assert_value(s, "'\\\\\\n\\u0000\\u009b\\u202e\u00e9\U0001f600\ufffd'");
}

SAMPLE_TEST(no_key_is_lost_or_taken_for_ours)
{
    sample_map(argument(s), true, 6);
    sample_string(s, "$type");
    sample_tag(s, VALUE_NULL);
    sample_shortened(s, "ab", 3);
    sample_number(s, VALUE_SIGNED, 1);
    sample_string(s, "ab");
    sample_shortened(s, "", 4);
    sample_number(s, VALUE_SIGNED, -5);
    sample_tag(s, VALUE_NULL);
    sample_cut(s, CUT_UNREADABLE, "");
    sample_tag(s, VALUE_NULL);
    sample_tag(s, VALUE_END);
    assert_shortened(s, "{'$$type':null,'ab':1,'$3:ab':'','-5':null,'$cut:unreadable':null}",
                     "{'path':'arguments.order.ab','length':3,'key':true},"
                     "{'path':'arguments.order[\\'$3:ab\\']','length':4},"
                     "{'path':'arguments.order','length':6}");
}

SAMPLE_TEST(a_repeated_key_is_noticed_among_many)
{
    sample_map(argument(s), true, 1001);
    for (uint64_t i = 0; i <= 1000; i++) {
        sample_number(s, VALUE_SIGNED, i % 1000);
        sample_tag(s, VALUE_NULL);
    }
    sample_tag(s, VALUE_END);
    const char *json = sample_json(s);
    assert_string_equal(strchr(json, '$'), "$1001:0\":null}}}");
}

SAMPLE_TEST(other_keys_make_an_array_of_pairs)
{
    sample_map(argument(s), false, 1);
    sample_object(s, SAMPLE_ORDER, 0);
    sample_shortened(s, "", 1);
    sample_tag(s, VALUE_END);
    assert_shortened(s, "[{'Key':{'$type':'Shop.Order'},'Value':''}]",
                     "{'path':'arguments.order[0].Value','length':1}");
}

SAMPLE_TEST(types_are_listed_on_request)
{
    s->call.with_types = true;
    sample_string(argument(s), "15");
    assert_json(s, HEAD ",'arguments':{'order':'15'},'types':[]}");

    sample_map(argument(s), true, 2);
    sample_number(s, VALUE_SIGNED, 7);
    sample_number(s, VALUE_SIGNED, INT64_MAX);
    sample_string(s, "3");
    sample_bytes(s, "\1", 1);
    sample_tag(s, VALUE_END);
    assert_json(s, HEAD ",'arguments':{'order':{'7':'9223372036854775807','3':'AQ=='}},'types':["
                        "{'path':'arguments.order[\\'7\\']','type':'number'},"
                        "{'path':'arguments.order[\\'3\\']','type':'bytes'},"
                        "{'path':'arguments.order','type':'dictionary','keys':["
                        "{'name':'7','type':'number'},{'name':'3','type':'string'}]}]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SAMPLE_ROW(an_event_has_every_part_under_its_name),
        SAMPLE_ROW(an_unfinished_call_has_no_duration),
        SAMPLE_ROW(selected_paths_replace_the_arguments),
        SAMPLE_ROW(integers_that_a_double_would_round_are_strings),
        SAMPLE_ROW(floats_have_the_fewest_digits_that_read_back),
        SAMPLE_ROW(decimals_keep_their_scale),
        SAMPLE_ROW(enums_are_names_where_they_have_them),
        SAMPLE_ROW(dates_are_as_system_text_json_writes_them),
        SAMPLE_ROW(a_guid_begins_with_three_little_endian_groups),
        SAMPLE_ROW(bytes_are_base64),
        SAMPLE_ROW(strings_are_escaped_and_a_lone_surrogate_is_replaced),
        SAMPLE_ROW(no_key_is_lost_or_taken_for_ours),
        SAMPLE_ROW(a_repeated_key_is_noticed_among_many),
        SAMPLE_ROW(other_keys_make_an_array_of_pairs),
        SAMPLE_ROW(types_are_listed_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
