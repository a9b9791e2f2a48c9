/* One function for each route. A handler checks all its input before it changes anything. */
#pragma once

#include "api/routes/request.h"
#include "api/routes/response.h"

typedef bool handler(const struct request *request, struct response *response, struct error *err);

handler handle_health, handle_info, handle_openapi;
handler handle_list_processes, handle_get_process, handle_attach, handle_detach, handle_get_masks,
    handle_change_masks, handle_metrics, handle_modules, handle_methods;
handler handle_list_captures, handle_start_capture, handle_get_capture, handle_stop_capture,
    handle_delete_capture;
handler handle_events, handle_report, handle_export, handle_list_history, handle_history;
handler handle_list_rules, handle_get_rule, handle_put_rule, handle_delete_rule;
