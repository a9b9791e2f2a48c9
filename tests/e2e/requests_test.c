/* The kind `requests`, on real libraries and databases. Warming the app up takes most of the time,
 * so all the checks share one. They are in the folder requests/. */
#include "tests/e2e/requests/checks.h"

/* The checks that depend on the agent alone run on this version only. */
enum {
    USUAL_RUNTIME = 10
};

TEST(each_request_is_shown_with_its_own_steps)
{
    struct scene *scene = scene_start();
    keep_requests_apart(scene);
    keep_leftover_work_out(scene);
    name_routes_and_handlers(scene);
    show_the_true_error(scene);
    let_clients_leave_with_a_whole_response(scene);
    show_requests_that_began_earlier(scene);
    show_aborted_and_unfinished_requests(scene);
    change_no_header(scene);
    show_queries(scene);
    show_outgoing_calls(scene);
    show_logs(scene);
    hide_secrets(scene);
    explain_with_one_command(scene);
    if (fixture_runtime != USUAL_RUNTIME)
        return;
    choose_by_path_and_condition(scene);
    cut_a_long_request(scene);
    bound_distinct_paths_and_queries(scene);
}

TEST(a_library_that_cannot_be_seen_is_named)
{
    warn_of_unseen_libraries();
}

E2E_MAIN(e2e_test(each_request_is_shown_with_its_own_steps),
         e2e_test(a_library_that_cannot_be_seen_is_named))
