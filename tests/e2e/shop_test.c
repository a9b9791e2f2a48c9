/* An ASP.NET Core service under load, with every one of its methods probed. */
#include "tests/support/e2e.h"

enum {
    SHOPPERS = 2
};

/* Each shopper may be in the middle of a visit, so one more than that is a whole one. */
static void await_whole_visit(struct shop *shop)
{
    shop_await_visits(shop, SHOPPERS + 1);
}

static void check_all_armed_and_called(struct capture *capture)
{
    static const char *const called[] = {
        "Carrier.FreightAsync", "Catalog.ExportCsv",       "Checkout.Discount",
        "Checkout.QuoteAsync",  "Inventory.Reserve",       "Loyalty.MemberNumber",
        "Order.get_Lines",      "OrderDatabase.LoadAsync", "RequestIds.InvokeAsync",
        "Search.EditDistance",  "OrdersController.List",   "OrdersController..ctor",
    };
    json_t *method;
    size_t index;
    json_array_foreach (doc_find(capture->doc, "methods"), index, method)
        assert_json_has(method, "", "{'state':'armed'}");
    json_t *report = capture_report(capture);
    for (size_t i = 0; i < COUNT_OF(called); i++) {
        method = doc_select(report, "methods", "{'method':'Shop.%s'}", called[i]);
        assert_true(doc_integer(method, "stats.calls") > 0);
    }
}

static void check_values(json_t *events)
{
    json_t *request = doc_select(events, "", "{'arguments':{'context':{'Path':'/quotes'}}}");
    assert_json(request, "arguments.context.Method", "'POST'");

    json_t *quote = doc_select(events, "",
                               "{'method':'Shop.Checkout.QuoteAsync','return':{'Points':0},"
                               "'arguments':{'order':{'Tenant':'acme'}}}");
    json_t *order = doc_find(quote, "arguments.order");
    assert_json(quote, "return.Number", "%s", doc_dump(doc_find(order, "Number")));
    assert_json(order, "CardNumber", "{'$cut':'redacted'}");
    assert_contains(doc_text(order, "Lines[0].Sku"), "-");

    json_t *swallowed = doc_select(events, "", "{'exception':{'type':'System.FormatException'}}");
    assert_contains(doc_text(swallowed, "arguments.member"), "M-");
}

TEST(no_request_fails_with_every_method_probed)
{
    struct shop *shop = shop_start();
    shop_start_load(shop, SHOPPERS);
    struct sidecar *sidecar = sidecar_start(NULL, .socket_dir = shop->tmpdir);
    shop_await_visits(shop, 1);

    struct capture *all = capture_start(sidecar, "{'methods':'shop!*','this':true,'duration':'1h',"
                                                 "'max_methods':10000,'max_events':10000000}");
    /* Search uses up that capture's rate, so the values are checked in another. */
    struct capture *some = capture_start(
        sidecar, "{'methods':['RequestIds.InvokeAsync','Checkout.QuoteAsync','Loyalty.*'],"
                 "'duration':'1h','max_events':100000}");
    await_whole_visit(shop);
    capture_stop(some);
    await_whole_visit(shop);
    capture_stop(all);
    await_whole_visit(shop);
    shop_stop_load(shop);

    check_values(capture_finish(some));
    capture_finish(all);
    check_all_armed_and_called(all);
}

E2E_MAIN(e2e_test(no_request_fails_with_every_method_probed))
