/* The `when` of a `requests` capture. It has the syntax of every condition, but it is judged here
 * and not in the app, since a request is put together from several calls. */
#pragma once

#include "agent/conditions/syntax.h"
#include "agent/kinds/requests/request_event.h"

/* A zeroed one is always met. */
struct request_condition {
    struct arena arena;
    struct syntax *root;
    bool reads_values; /* a text that may repeat a secret */
};

/* `text` may be NULL or blank. Fails with ERR_INVALID. Free it either way. */
MUST_USE bool request_condition_parse(struct request_condition *condition, const char *text,
                                      struct error *err);
void request_condition_free(struct request_condition *condition);

enum request_verdict {
    REQUEST_FAILS,
    REQUEST_MEETS,
    REQUEST_UNDECIDED, /* it depends on our own delays, or on what came before the capture */
};

enum request_verdict request_condition_judge(const struct request_condition *condition,
                                             const struct request_event *request);
