/* A warm ASP.NET Core service with a database, as someone on call meets it. */
#include "tests/support/e2e.h"
#include "tests/support/service.h"

TEST(a_tour_calls_every_method_that_the_service_counts)
{
    struct service *service = service_start(NULL);
    json_t *before = service_hold(service), *count;
    service_release(service);
    service_tour(service);
    json_t *after = service_hold(service);
    const char *name;
    json_object_foreach (after, name, count) {
        if (json_integer_value(count) <= doc_integer(before, name))
            failf("the tour does not call %s", name);
    }
}

E2E_MAIN(e2e_test(a_tour_calls_every_method_that_the_service_counts))
