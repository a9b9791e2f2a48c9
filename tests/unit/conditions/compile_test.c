/* Conditions on the methods of tests/apps/conditions, as far as the agent can judge them. */
#include "agent/conditions/conditions.h"
#include "agent/methods/select.h"
#include "tests/support/test.h"
#include "tests/unit/methods/fake_process.h"

static struct fake_process *process;
static struct redaction_words redaction;

/* The error, or "ok" and the warnings. It lives until the next call. */
static const char *compile(const char *pattern, struct conditions_source source, struct error *err)
{
    static struct writer result;
    struct selected_methods methods;
    struct conditions_code code;
    assert_true(select_methods(process->catalog, &pattern, 1, 100, &methods, err));
    writer_rewind(&result, 0);
    if (conditions_compile(process->catalog, &source, methods.at, methods.count, &redaction, &code,
                           err)) {
        writer_text(&result, "ok");
        for (struct reader warnings = writer_contents(&code.warnings); warnings.left > 0;)
            writer_format(&result, " WARNING %s", reader_string(&warnings));
    } else {
        assert_int_equal(err->kind, ERR_INVALID);
        writer_text(&result, err->detail);
    }
    conditions_code_free(&code);
    selected_methods_free(&methods);
    return writer_as_text(&result);
}

struct example {
    const char *when;
    const char *expected; /* part of the result; NULL for a plain "ok" */
};

static void check_examples(const char *pattern, const struct example *examples, size_t count)
{
    size_t failures = 0;
    for (const struct example *example = examples; example < examples + count; example++) {
        struct error err;
        const char *got = compile(pattern, (struct conditions_source){.when = example->when}, &err);
        if (example->expected ? !strstr(got, example->expected) : strcmp(got, "ok") != 0) {
            print_error("%.200s\n  gives    %s\n  expected %s\n", example->when, got,
                        example->expected ? example->expected : "ok");
            failures++;
        }
    }
    assert_int_equal(failures, 0);
}

#define ON(pattern, ...)                                                                           \
    do {                                                                                           \
        const struct example examples[] = {__VA_ARGS__};                                           \
        check_examples(pattern, examples, COUNT_OF(examples));                                     \
    } while (0)

TEST(the_whole_language_is_accepted)
{
    ON("Desk.Judge", {" ", NULL}, {"true", NULL}, {"!order.Gift && !!(id>-1||@id<=0x7f)", NULL},
       {"order?.Lines?[0].Price >= 19.90m && ratio < 1e-3 && count != 1_000L && ratio > .5", NULL},
       {"name == 'a\\'\\u00e9\\n' || name.StartsWith(order.Tenant) || 'abc'.Contains(name)", NULL},
       {"status == Paid || Shop.Status.New < status || status == 'Failed' || status == 2", NULL},
       {"order.Rights == 'Read, Write' && order.Notes[Paid].Length > 0", NULL},
       {"order.Wait > 1.5h && $duration < 5m && $duration >= 250ms", NULL},
       {"order.Id == 'x' && order.Created > '2024-05' && order.Source.Contains('x')", NULL},
       {"maybe.HasValue && maybe.Value > 0 && order.Place.Value.X == order.Place.X", NULL},
       {"order.Tags.Contains('x') == false && order.Stock['a'] > 0 && name[0] == 'a'", NULL},
       {"$exception.Type == TimeoutException || $exception.InnerException.Message == name", NULL},
       {"order.Customer.name == order.Customer.Name && thing.$type == Shop.Line", NULL},
       {"$return > id && thing == Paid", NULL});
    ON("Desk.Quote", {"this.City == $return.Sku", NULL});
    ON("Desk.QuoteAsync", {"$return.Price > 1", NULL});
    ON("Desk.Parse", {"text.EndsWith('7') && place == 0", NULL});
    ON("Desk.Serve", {"context.Path.StartsWith('/a') && context.StatusCode == 200", NULL});
}

TEST(a_syntax_error_gives_its_column)
{
    ON("Desk.Judge", {"id = 1", "when, column 4: write == to compare"},
       {"id ==", "column 6: expected a value, but the text ends"},
       {"id == 1 and id == 2", "column 9: expected an operator, not and; write &&"},
       {"(id == 1", "column 9: expected ), but"}, {"id == 1)", "column 8: expected an operator"},
       {"name == 'größe' & true", "column 17: write &&"},
       {"name == \"acme", "column 9: this string has no closing \""},
       {"name == 'a\\", "column 9: this string has no closing '"},
       {"name == 'C:\\x'", "column 12: this is not an escape"},
       {"name == '\\u12'", "column 10: this is not an escape"},
       {"name == “acme”", "column 9: use plain quotes"},
       {"id + 1 > 2", "column 4: a condition has no arithmetic"},
       {"1 < id < 5", "column 8: comparisons cannot be chained"},
       {"$duration > 5sec", "column 13: 5sec is not a number or a duration"},
       {"$duration > 9999999h", "column 13: a duration can be at most 292 years"},
       {"$result == 1", "column 1: expected $return, $exception or $duration, not $result"},
       {"order. == 1", "column 8: expected a name"}, {"id # 1", "column 4: unexpected #"},
       {"order.Lines[id] == null", "column 13: an index is a number, a string"},
       {"order.Lines.Count() > 1", "column 13: write Count without parentheses"},
       {"name.startsWith('a')", "cannot call startsWith; did you mean \"StartsWith\"?"},
       {"$duration.Ticks > 1", "column 11: $duration has no members"});
}

TEST(an_error_has_a_place_in_code_points)
{
    struct error err;
    compile("Desk.Judge", (struct conditions_source){.when = "'😀' == order.Tennant"}, &err);
    assert_string_equal(err.place.field, "when");
    assert_int_equal(err.place.item, -1);
    assert_int_equal(err.place.column, 14);
    assert_int_equal(err.place.length, 7);
}

/* `count` times `before`, then `middle`, then `count` times `after`. */
static const char *nested(struct writer *out, size_t count, const char *before, const char *middle,
                          const char *after)
{
    for (size_t i = 0; i < count; i++)
        writer_text(out, before);
    writer_text(out, middle);
    for (size_t i = 0; i < count; i++)
        writer_text(out, after);
    return writer_as_text(out);
}

TEST(the_limits_are_4096_characters_and_64_levels)
{
    struct writer texts[8] = {0};
    writer_text(&texts[0], "name=='");
    writer_text(&texts[1], "name=='");
    ON("Desk.Judge", {nested(&texts[0], 4096 - 8, "é", "'", ""), NULL},
       {nested(&texts[1], 4097 - 8, "é", "'", ""), "at most 4,096 characters"},
       {nested(&texts[2], 64, "(", "id > 1", ")"), NULL},
       {nested(&texts[3], 65, "(", "id > 1", ")"), "column 65: a condition nests at most 64"},
       {nested(&texts[4], 65, "!", "true", ""), "at most 64 levels"},
       {nested(&texts[5], 500, "id>1||", "true", ""), NULL},
       {nested(&texts[6], 65, "", "thing", ".a"), "a path goes at most 64 levels"},
       {nested(&texts[7], 500, "", "id > 1", "0"), "too many digits"});
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_free(&texts[i]);
}

TEST(a_wrong_name_on_a_concrete_type_lists_the_right_ones)
{
    ON("Desk.Quote",
       {"ordr.Tenant == 'a'",
        "column 1: Quote(Order order, int count) has no parameter \"ordr\"; "
        "did you mean \"order\"? Readable names: order, count, this, $return"},
       {"order.Tenant == acme", "If it is text, put it in quotes"},
       {"order.tenant == 'a'", "column 7: Order has no readable member \"tenant\"; did you mean "
                               "\"Tenant\"? Readable names: Tenant, Status,"},
       {"order.Total > 1", "Order.Total is a computed property"}, {"order.Total > 1", "Notes, Id"},
       {"order.Lines[0].Cost > 1", "Readable names: Sku, Quantity, Price"},
       {"order.Lines.Size > 1", "Readable names: Count"},
       {"order.Created.Year > 1", "as it compares as a string"},
       {"order.Status == Payed", "Status has no constant \"Payed\"; did you mean \"Paid\"?"},
       {"order.Rights == 'Read, Own'", "Constants: None, Read, Write"},
       {"order.Notes[Sent] == null", "Status has no constant \"Sent\""},
       {"order[0] == 1", "Order has no items"}, {"order.Sizes[-1] == 1", "a whole number, from 0"});
    ON("Desk.Open", {"box.Content.Cost > 1", "Line has no readable member \"Cost\""});
    ON("Desk.QuoteAsync", {"$return.Result == 1", "Line has no readable member"},
       {"this.City == ''", "is static"});
    ON("Desk.SaveAsync", {"$return == 1", "returns no value"});
    ON("Desk..ctor", {"this.City == ''", "is a constructor"});
    ON("Desk.Parse", {"result == 1", "no value on entry"});
}

TEST(types_that_never_match_are_refused)
{
    ON("Desk.Judge", {"id == '1'", "cannot compare id (int) with '1'; leave out the quotes"},
       {"name == 1", "put the text in quotes"}, {"$duration > 500", "with its unit"},
       {"id > 5s", "cannot compare"}, {"order == 1", "compare one of its members"},
       {"order.Tags == 'a'", "use .Contains"}, {"order.Gift < true", "have no order"},
       {"id > null", "null has no order"}, {"id && true", "id is neither true nor false"},
       {"id.Contains('1')", "id (int) is not text"}, {"name.EndsWith(1)", "1 is not text"},
       {"order.Sizes.Contains('a')", "cannot compare what is in order.Sizes (int) with 'a'"},
       {"order.Stock[1] == 1", "put the text in quotes"},
       {"order.Sizes.Contains($return)", "is not kept until the call ends"});
}

TEST(a_name_on_an_open_type_gives_a_warning)
{
    ON("Desk.Open", {"thing.Sku == 'a'", "ok WARNING thing.Sku cannot be checked in advance"},
       {"priced.Price > 1", "the declared type is IPriced"}, {"entity.Tenant == ''", "ok WARNING"},
       {"entity.Id != null", NULL}, {"thing == 1", NULL}, {"thing == ordr", "no parameter"});
    ON("Desk.Generic", {"value.X == 1", "the declared type is T;"});
    ON("Desk.T*ck", {"number == 1", "ok WARNING number cannot be read in 1 of the 2 methods"},
       {"other.Size == 1", "string has no readable member"});
}

TEST(a_redacted_value_cannot_be_read)
{
    ON("Desk.SignIn", {"password == 'a'", "column 1: password is redacted"},
       {"password.Length > 1", "is redacted"}, {"token.IsCancellationRequested", NULL});
    ON("Desk.NewToken", {"$return == 'a'", "$return is redacted"});
    ON("Desk.Quote", {"order.Customer.Password.StartsWith('h')", "column 16: Password is redacted"},
       {"order.Stock['API_KEY'] > 1", "is redacted"});

    static const char more[] = "tenant", fewer[] = "Customer.Password";
    redaction =
        (struct redaction_words){reader_of(more, sizeof more), reader_of(fewer, sizeof fewer)};
    ON("Desk.Quote", {"order.Customer.Password == ''", NULL},
       {"order.Tenant == ''", "is redacted"});
    ON("Desk.SignIn", {"password == 'a'", "is redacted"});
    redaction = (struct redaction_words){0};
}

static const char *compile_paths(const char *first, const char *second)
{
    struct error err;
    const char *paths[] = {first, second};
    return compile("Desk.Quote", (struct conditions_source){.select = paths, .select_count = 2},
                   &err);
}

TEST(select_takes_only_paths)
{
    assert_string_equal(compile_paths("order.Customer.Password", "$duration"), "ok");
    assert_non_null(
        strstr(compile_paths("count", "count > 1"), "select[1], column 1: expected a path"));
    assert_non_null(
        strstr(compile_paths("order.Total", "count"), "select[0], column 7: Order.Total"));
    assert_non_null(strstr(compile_paths("count", "count"), "listed twice"));
    assert_non_null(strstr(compile_paths("", "count"), "select[0], column 1: expected a value"));
}

static int load_app(void **state)
{
    (void)state;
    process = fake_process_open_names();
    fake_process_load(process, APPS_DIR "/conditions/conditions.dll", FAKE_FILE);
    return 0;
}

static int close_app(void **state)
{
    (void)state;
    fake_process_close(process);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_whole_language_is_accepted),
        cmocka_unit_test(a_syntax_error_gives_its_column),
        cmocka_unit_test(an_error_has_a_place_in_code_points),
        cmocka_unit_test(the_limits_are_4096_characters_and_64_levels),
        cmocka_unit_test(a_wrong_name_on_a_concrete_type_lists_the_right_ones),
        cmocka_unit_test(types_that_never_match_are_refused),
        cmocka_unit_test(a_name_on_an_open_type_gives_a_warning),
        cmocka_unit_test(a_redacted_value_cannot_be_read),
        cmocka_unit_test(select_takes_only_paths),
    };
    return cmocka_run_group_tests(tests, load_app, close_app);
}
