/* Adds to a loaded module the metadata rows that generated IL refers to. Control thread only. */
#pragma once

#include "profiler/engines/rejit/rewrite/rewrite.h"

struct module;

/* Opening a module's metadata slows its reflection for good, so ask only in order to rewrite.
 * CoreLib's is opened only for a row that it lacks.
 * The module must not be collectible. The result is never freed. */
struct token_source *metadata_emit_for(const struct module *module, struct error *err);
