/* The expected methods are read off tests/apps/names and names_library. */
#include "agent/methods/method_index.h"
#include "agent/methods/pattern.h"
#include "agent/methods/select.h"
#include "profiler/shared/image/names.h"
#include "tests/support/test.h"
#include "tests/unit/image/oracle.h"
#include "tests/unit/methods/fake_process.h"

#include <stdlib.h>

static struct fake_process *process;

struct example {
    const char *pattern, *expected;
};

/* With `whole` false, what is expected need only occur in the result. */
static bool holds(const struct example *example, bool whole, const char *how)
{
    const char *got = fake_process_select(process, example->pattern);
    if (whole ? strcmp(got, example->expected) == 0 : strstr(got, example->expected) != NULL)
        return true;
    print_error("%s, %s\n  gives    %.600s\n  expected %s\n", example->pattern, how, got,
                example->expected);
    return false;
}

static void make_index(void)
{
    for (int i = 0; i <= METHOD_INDEX_AFTER_SCANS; i++)
        fake_process_select(process, "Checkout.Total");
    struct catalog_module *app = catalog_find(process->catalog, FAKE_NAMES_ID);
    assert_true(catalog_method_index(app)->entries.size > 0);
}

static void check_examples(const struct example *examples, size_t count, bool whole)
{
    size_t failures = 0;
    for (size_t i = 0; i < count; i++) {
        catalog_trim(process->catalog);
        failures += !holds(&examples[i], whole, "by a scan");
    }
    make_index();
    for (size_t i = 0; whole && i < count; i++)
        failures += !holds(&examples[i], whole, "by the index");
    assert_int_equal(failures, 0);
}

#define CHECK(whole, ...)                                                                          \
    static const struct example examples[] = {__VA_ARGS__};                                        \
    check_examples(examples, COUNT_OF(examples), whole)
#define SELECTS(...) CHECK(true, __VA_ARGS__)
#define SAYS(...) CHECK(false, __VA_ARGS__)

#define TOTALS                                                                                     \
    "Checkout.Total(); Checkout.Total(Order order); Checkout.Total(Order order, int count)"

TEST(leading_parts_may_be_left_out)
{
    SELECTS({"Shop.Checkout.Total", TOTALS}, {"Checkout.Total", TOTALS},
            {"  names!Checkout.Total\r\n", TOTALS}, {"NAMES.dll!Shop.Checkout::Total", TOTALS},
            {"global::Shop.Checkout.Total", TOTALS},
            {"QuoteAsync", "Checkout.QuoteAsync(string tenant)"},
            {"Shop.Order+Line.Check", "Order.Line.Check()"},
            {"Order/Line::Check", "Order.Line.Check()"}, {"Hidden.Peek", "Hidden.Peek()"},
            {"Prüfe", "Checkout.Prüfe(int größe)"}, {"Order.Ship", "Order.Ship(); Order.Ship()"},
            {"Legacy.Order.Ship", "Order.Ship()"});
}

TEST(another_case_counts_only_when_nothing_matches_exactly)
{
    SELECTS({"Checkout.TOTAL", "Checkout.TOTAL()"},
            {"checkout.total()", "Checkout.TOTAL(); Checkout.Total()"},
            {"checkout.quote*c", "Checkout.QuoteAsync(string tenant)"});
}

#define CONSTRUCTORS "Order..ctor(); Order..ctor(string tenant)"

TEST(members_go_by_their_names_in_the_source)
{
    SELECTS(
        {"Shop.Order..ctor", CONSTRUCTORS}, {"Shop.Order.Order", CONSTRUCTORS},
        {"Shop.Order::.ctor", CONSTRUCTORS}, {"Shop.Order.ctor", CONSTRUCTORS},
        {"Order.Order(string)", "Order..ctor(string tenant)"}, {"Order..cctor", "Order..cctor()"},
        {"Order.Tenant", "Order.get_Tenant(); Order.set_Tenant(string value)"},
        {"Order.get_Tenant", "Order.get_Tenant()"}, {"Order.Item", "Order.get_Item(int index)"},
        {"Order.Changed", "Order.add_Changed(Action value); Order.remove_Changed(Action value)"},
        {"Order.Dispose", "Order.Dispose()"}, {"Order.IDisposable.Dispose", "Order.Dispose()"},
        {"Shop.Order.System.IDisposable.Dispose()", "Order.Dispose()"},
        {"Order.op_Implicit#2", "Order.op_Implicit(Order order)"});
}

TEST(compiler_made_methods_go_by_their_names_in_the_source)
{
    SELECTS({"Checkout.Total.Round", "Checkout.Round(int value)"},
            {"Checkout.Round", "Checkout.Round(int value)"},
            {"Total.lambda-1", "Checkout.lambda-1(int net)"},
            {"Program.Main.lambda-0", "Program.lambda-0(int x)"},
            {"Main.TopLocal(int)", "Program.TopLocal(int x)"},
            {"Checkout.Items", "Checkout.Items(int count)"},
            {"Checkout.Items.Dispose", "Checkout.Dispose()"},
            {"Shop.Checkout+<QuoteAsync>d__4.MoveNext()", "Checkout.QuoteAsync(string tenant)"});
}

TEST(generics_may_have_an_arity_or_none)
{
    SELECTS({"Box.Open", "Box.Open(); Box<T>.Open()"}, {"Box<T>.Open", "Box<T>.Open()"},
            {"Box`1.Open", "Box<T>.Open()"}, {"Box<>.Open", "Box<T>.Open()"},
            {"Box<Shop.Order>.Open", "Box<T>.Open()"}, {"Box`0.Open", "Box.Open()"},
            {"Shop.Box`1[System.__Canon].Open", "Box<T>.Open()"},
            {"Box.Map", "Box<T>.Map<TOut>(Func<T, TOut> map)"},
            {"Box`1.Map``1", "Box<T>.Map<TOut>(Func<T, TOut> map)"},
            {"Box`1+Lid`1.Lift(T, U)", "Box<T>.Lid<U>.Lift(T inner, U outer)"},
            {"Take<A, B>", "Overloads.Take<T, U>(T first, U[] second)"});
}

#define TAKE(typed, declared)                                                                      \
    {                                                                                              \
        "Overloads.Take(" typed ")", "Overloads.Take(" declared ")"                                \
    }

TEST(parameters_choose_an_overload)
{
    SELECTS(
        {"Checkout.Total()", "Checkout.Total()"},
        {"public int Checkout.Total(Order order, int count = 1)",
         "Checkout.Total(Order order, int count)"},
        {"Checkout.Total(*, int)", "Checkout.Total(Order order, int count)"},
        {"Checkout.Total(*)", TOTALS},
        {"Take(Int32)", "Overloads.Take(int value); Overloads.Take<T>(int value)"},
        TAKE("ref int", "ref int value"), TAKE("System.Int32& value", "ref int value"),
        TAKE("Int32 ByRef", "ref int value"), TAKE("int?", "int? value"),
        TAKE("Nullable<int>", "int? value"), TAKE("Nullable`1 value", "int? value"),
        TAKE("long, out string", "long value, out string text"),
        TAKE("long,string", "long value, out string text"), TAKE("string?", "string value"),
        TAKE("System.Decimal", "decimal value"), TAKE("dynamic", "object value"),
        TAKE("Int32[]", "int[] values"), TAKE("int[,]", "int[,] values"),
        TAKE("int[][,]", "int[][,] values"), TAKE("int[,][]", "int[,][] values"),
        TAKE("Int32* p", "int* pointer"),
        TAKE("delegate*<int,void>", "delegate*<int, void> function"),
        TAKE("List<String>", "List<string> values"),
        TAKE("System.Collections.Generic.List`1[System.Int32]", "List<int> values"),
        {"Take(List)", "Overloads.Take(List<int> values); Overloads.Take(List<string> values)"},
        TAKE("Dictionary<string, List<Shop.Order>> d", "Dictionary<string, List<Order>> values"),
        TAKE("(int Count, string Name) pair", "ValueTuple<int, string> pair"),
        TAKE("Legacy.Order", "Order order"), TAKE("Order+Line", "Order.Line line"),
        TAKE("Box<int>.Lid<string>", "Box<int>.Lid<string> lid"),
        TAKE("in Guid id, params byte[] rest", "in Guid id, byte[] rest"));
}

TEST(a_wildcard_covers_what_is_in_the_source)
{
    SELECTS(
        {"Shop.Checkout.*",
         "Checkout..ctor(); Checkout.Items(int count); Checkout.Prüfe(int größe); "
         "Checkout.QuoteAsync(string tenant); Checkout.Round(int value); Checkout.TOTAL(); " TOTALS
         "; Checkout.Trim(); Checkout.lambda-0(); Checkout.lambda-0(int line); "
         "Checkout.lambda-1(int net)"},
        {"Shop.Order.*eck", "Order.Line.Check()"}, {"*.Peek", "Hidden.Peek()"},
        {"Checkout.*(string)", "Checkout.QuoteAsync(string tenant)"},
        {"*library!Tri*", "Library.Triple(int value)"});
}

#define GET_SIZE "HttpClient.get_MaxResponseContentBufferSize()"

TEST(the_framework_comes_second_and_wildcards_must_name_it)
{
    SELECTS({"Trim", "Checkout.Trim()"}, {"*.Trim", "Checkout.Trim()"},
            {"String.Trim()", "string.Trim()"}, {"string.Trim()", "string.Trim()"},
            {"String.Concat(string, string)", "string.Concat(string str0, string str1)"},
            {"System.Net.Http!*.get_MaxResponseContentB*", GET_SIZE},
            {"System.Net.*.get_MaxResponseContentB*", GET_SIZE},
            {"HttpClient.get_MaxResponseContentB*", GET_SIZE});
    assert_null(strstr(fake_process_select(process, "*"), "HttpClient."));
    const char *all = fake_process_select(process, "System.*");
    assert_non_null(strstr(all, "HttpClient."));
    assert_null(strstr(all, "string.Concat"));
}

TEST(a_loose_match_in_the_framework_yields_to_a_near_name_in_the_app)
{
    SAYS({"round", "Checkout.Round(int value)"}, {"peek", "Hidden.Peek()"},
         {"Count", "not found: no method matches \"Count\" in the app's own code; did you mean "
                   "Shop."},
         {"count", "IPricer.Discount? For the framework's, name the type, as in System."},
         {"string.trim()", "string.Trim()"}, {"IsNullOrWhiteSpace", "string.IsNullOrWhiteSpace("});
}

TEST(an_interface_method_selects_its_implementations)
{
    SELECTS(
        {"IPricer.Price(int)",
         "ClearancePricer.Price(int amount); ExplicitPricer.Price(int amount); "
         "FlatPricer.Price(int amount); SalePricer.Price(int amount)"},
        {"IPricer.Price(string)", "ExplicitPricer.Price(string sku); FlatPricer.Price(string sku)"},
        {"IPricer.Discount", "ExplicitPricer.Discount(); IPricer.Discount()"},
        {"IPricer.Version", "ExplicitPricer.Version(); FlatPricer.Version()"},
        {"IHandler.*", "DoubleHandler.Handle(Order message); DoubleHandler.Handle(int message); "
                       "Printer.Handle(string message)"});
}

TEST(a_virtual_method_selects_its_overrides)
{
    SELECTS({"SalePricer.Price", "ClearancePricer.Price(int amount); SalePricer.Price(int amount)"},
            {"HidingPricer.Price", "HidingChild.Price(int amount); HidingPricer.Price(int amount)"},
            {"Repository.Load", "OrderRepository.Load(string key)"},
            {"Repository.Save", "OrderRepository.Save(string key, List<Order> values); "
                                "Repository<TKey, TValue>.Save(TKey key, List<TValue> values)"},
            {"Repository.Copy",
             "CachedRepository.Copy(); OrderRepository.Copy(); Repository<TKey, TValue>.Copy()"});
}

TEST(a_framework_method_selects_overrides_everywhere)
{
    SAYS({"HttpMessageHandler.SendAsync", "LoggingHandler.SendAsync("},
         {"HttpMessageHandler.SendAsync", "SocketsHttpHandler.SendAsync("},
         {"IDisposable.Dispose", "Order.Dispose()"}, {"IDisposable.Dispose", " Stream.Dispose()"},
         {"IEnumerable<T>.GetEnumerator", "Order.GetEnumerator()"});
}

TEST(a_miss_says_what_is_near)
{
    SAYS({"Checkout.Totl",
          "not found: no method matches \"Checkout.Totl\"; did you mean Shop.Checkout.Total"},
         {"Chekout.Total", "did you mean Shop.Checkout.Total"},
         {"Checkout.Quote", "did you mean Shop.Checkout.QuoteAsync"},
         {"Order.Tenent", "did you mean Shop.Order.Tenant"},
         {"Shop.Checkout", "did you mean Shop.Checkout.*"},
         {"Checkout.Zzzz", "did you mean Shop.Checkout.*?"},
         {"Chekout.*", "did you mean Shop.Checkout.*"},
         {"InheritingHandler.Handle", "Shop.Printer.Handle"},
         {"HttpClient.SendAsnyc", "did you mean System.Net.Http.HttpClient.SendAsync"},
         {"Checkout.Total(long)",
          "are Checkout.Total(Order order, int count), Checkout.Total(Order"},
         {"Box<A, B>.Open", "are Box.Open(), Box<T>.Open()"},
         {"nmaes!Checkout.Total", "no assembly named nmaes; did you mean names?"},
         {"*.GetStringAsync", "as in System.Net.Http!*.GetStringAsync"},
         {"System.String.*", "System.Private.CoreLib, which wildcards always skip"},
         {"Qqqqzzzz.Wwwwxxxx", "methods?q="},
         {"IUnused.Never", "unsupported: \"IUnused.Never\" matches only methods without a body"});
}

TEST(a_malformed_pattern_is_refused)
{
    SAYS({"", "invalid: the pattern \"\" names no method"}, {"names!", "names no method"},
         {"(int)", "names no method"}, {"Total(int", "not closed"}, {"Box<T.Open", "not closed"},
         {"Total)", "not closed"}, {"A.B, C.D", "JSON array"}, {"A.B(int), C.D()", "JSON array"},
         {"A.B C.D", "JSON array"}, {"Total#0", "the first method is #1"},
         {"A.cs:0", "a line from 1"});
    char *endless = calloc(1, PATTERN_MAX_BYTES + 2);
    memset(endless, '*', PATTERN_MAX_BYTES + 1);
    assert_non_null(strstr(fake_process_select(process, endless), "at most 4096 bytes"));
    free(endless);
}

TEST(several_patterns_count_each_method_once_against_the_limit)
{
    const char *const patterns[] = {"Checkout.Total", "Checkout.Total()", "Checkout.Trim"};
    struct selected_methods selected;
    struct error err;
    assert_true(select_methods(process->catalog, patterns, 3, 4, &selected, &err));
    assert_int_equal(selected.count, 4);
    selected_methods_free(&selected);
    assert_false(select_methods(process->catalog, patterns, 3, 3, &selected, &err));
    assert_int_equal(err.kind, ERR_INVALID);
    assert_non_null(strstr(err.detail, "4 methods match, but max_methods is 3"));
    selected_methods_free(&selected);
    assert_false(select_methods(process->catalog, patterns, 3, 2, &selected, &err));
    assert_non_null(strstr(err.detail, "at least 3 methods match"));
    selected_methods_free(&selected);
}

static void check_trace_lines(const char *dotnet)
{
    struct oracle oracle = oracle_start(dotnet, "traces");
    struct writer name = {0};
    size_t count = 0;
    for (const char *line; (line = oracle_read(&oracle)); count++) {
        const char *pattern = strchr(line, '\t') + 1;
        struct selected_methods selected;
        struct error err;
        if (!select_methods(process->catalog, &pattern, 1, 1, &selected, &err))
            fail_msg("%s", err.detail);
        struct catalog_module *module = catalog_find(process->catalog, selected.at[0].module_id);
        writer_rewind(&name, 0);
        names_method(&name, catalog_metadata(process->catalog, module, NULL), selected.at[0].token);
        writer_format(&name, "\t%s", pattern);
        assert_string_equal(writer_as_text(&name), line);
        selected_methods_free(&selected);
    }
    assert_int_equal(count, 9);
    writer_free(&name);
    oracle_finish(&oracle);
}

TEST(a_line_of_a_real_stack_trace_selects_its_method)
{
    check_trace_lines(DOTNET_8);
    check_trace_lines(DOTNET_10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leading_parts_may_be_left_out),
        cmocka_unit_test(another_case_counts_only_when_nothing_matches_exactly),
        cmocka_unit_test(members_go_by_their_names_in_the_source),
        cmocka_unit_test(compiler_made_methods_go_by_their_names_in_the_source),
        cmocka_unit_test(generics_may_have_an_arity_or_none),
        cmocka_unit_test(parameters_choose_an_overload),
        cmocka_unit_test(a_wildcard_covers_what_is_in_the_source),
        cmocka_unit_test(the_framework_comes_second_and_wildcards_must_name_it),
        cmocka_unit_test(a_loose_match_in_the_framework_yields_to_a_near_name_in_the_app),
        cmocka_unit_test(an_interface_method_selects_its_implementations),
        cmocka_unit_test(a_virtual_method_selects_its_overrides),
        cmocka_unit_test(a_framework_method_selects_overrides_everywhere),
        cmocka_unit_test(a_miss_says_what_is_near),
        cmocka_unit_test(a_malformed_pattern_is_refused),
        cmocka_unit_test(several_patterns_count_each_method_once_against_the_limit),
        cmocka_unit_test(a_line_of_a_real_stack_trace_selects_its_method),
    };
    process = fake_process_open_names();
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    fake_process_close(process);
    return failed;
}
