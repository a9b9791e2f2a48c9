/* For the kind `requests`, which is a capture of calls with a rule for each method. These are as in
 * struct kind. */
#pragma once

#include "profiler/capture/capture.h"

MUST_USE bool arguments_start_with_rules(struct capture *capture, struct reader payload,
                                         struct writer *reply, struct error *err);
int64_t arguments_tick(struct capture *capture);
void arguments_stop(struct capture *capture);
