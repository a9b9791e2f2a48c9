/* Hands the app's assemblies to the agent, which cannot see the app's files.
 * Each function serves the message of its name; see profiler/shared/wire/messages.h. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

void module_access_list(struct writer *reply);
MUST_USE bool module_access_open(struct reader request, int *fd, struct error *err);
MUST_USE bool module_access_read(struct reader request, struct writer *reply, struct error *err);
MUST_USE bool module_access_open_pdb(struct reader request, int *fd, struct error *err);
