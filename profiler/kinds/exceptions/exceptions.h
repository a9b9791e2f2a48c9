/* For the kind `requests`, which has exceptions among its steps. Control thread. */
#pragma once

#include "profiler/capture/capture.h"

/* Sends each exception that is thrown inside a request, with no limit and no groups. */
MUST_USE bool exceptions_start_for_requests(struct capture *capture, struct error *err);
void exceptions_stop(struct capture *capture);
