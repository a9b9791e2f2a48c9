/* The ELF files that are loaded in the app. The agent names their addresses. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"
#include "profiler/stacks/places.h"

/* False, leaving *place alone, unless the address is in the code of one. Resolver's thread. */
bool native_files_place(uintptr_t address, struct place *place);

/* The same test, but it makes no frame. */
bool native_files_hold_code(uintptr_t address);

/* Serves MESSAGE_OPEN_NATIVE_FILE. Control thread. */
MUST_USE bool native_files_open(struct reader request, struct writer *reply, int *fd,
                                struct error *err);
