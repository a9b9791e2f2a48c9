/* The checks of requests_test.c. Each leaves no capture running and no request in flight. */
#pragma once

#include "tests/e2e/requests/scene.h"

/* ownership.c */
void keep_requests_apart(const struct scene *scene);
void keep_leftover_work_out(const struct scene *scene);

/* incoming.c */
void name_routes_and_handlers(const struct scene *scene);
void show_the_true_error(const struct scene *scene);
void let_clients_leave_with_a_whole_response(const struct scene *scene);
void show_requests_that_began_earlier(const struct scene *scene);
void show_aborted_and_unfinished_requests(const struct scene *scene);
void change_no_header(const struct scene *scene);
void choose_by_path_and_condition(const struct scene *scene);

/* steps.c */
void show_queries(const struct scene *scene);
void show_outgoing_calls(const struct scene *scene);
void show_logs(const struct scene *scene);

/* libraries.c. It starts an app of its own. */
void warn_of_unseen_libraries(void);

/* secrets.c */
void hide_secrets(const struct scene *scene);

/* commands.c */
void explain_with_one_command(const struct scene *scene);

/* limits.c */
void cut_a_long_request(const struct scene *scene);
void bound_distinct_paths_and_queries(struct scene *scene); /* replaces the agent */
