/* Requests and their report, for a terminal. */
#pragma once

#include "agent/kinds/requests/request_event.h"

#define REQUEST_TEXT_UNSEEN "A request that began before the capture and outlasted it is not seen."

void request_text_write_event(struct writer *out, const struct stored_event *stored,
                              const struct request_event *event);
report_writer request_text_write_report;
