/* The modules of one process, read through its profiler. Metadata is fetched when first needed and
 * dropped by catalog_trim, so an idle catalog holds little more than names.
 * One thread at a time may use a catalog and all that comes from it. */
#pragma once

#include "agent/symbols/symbol_options.h"
#include "profiler/shared/image/metadata.h"
#include "profiler/shared/wire/arguments.h"
#include "profiler/shared/wire/channel.h"
#include "profiler/shared/wire/messages.h"

enum {
    CATALOG_MAX_KEPT_BYTES = 32 << 20
};

/* The way to the profiler. */
struct catalog_source {
    /* Sends one request and waits for its answer. `answer` comes as MESSAGE_EMPTY, and the catalog
     * clears it whatever the outcome. A MESSAGE_ERROR is a failure, with its error in `err`. */
    bool (*ask)(void *context, enum message_type type, struct reader request,
                struct message *answer, struct error *err);
    void *context;
};

struct catalog;
struct pdb;
struct method_index;
struct module_image;

/* Read-only outside the catalog. It lives until the catalog_refresh that finds it unloaded. */
struct catalog_module {
    uint32_t id;
    uint32_t flags; /* enum module_flag */
    uint8_t mvid[MVID_BYTES];
    char *name; /* the assembly's simple name, as valid UTF-8 */
    bool framework, core_library;
    struct module_image *image; /* private */
};

/* Asks nothing yet. NULL when out of memory. */
MUST_USE struct catalog *catalog_open(struct catalog_source source);
void catalog_close(struct catalog *catalog); /* accepts NULL */

/* The folders are borrowed. Until this is called there are none. */
void catalog_set_symbol_options(struct catalog *catalog, struct symbol_options options);
const struct symbol_options *catalog_symbol_options(const struct catalog *catalog);

/* Learns which modules are loaded now. */
MUST_USE bool catalog_refresh(struct catalog *catalog, struct error *err);
/* Frees all metadata and PDBs. Call it when a request has been served. */
void catalog_trim(struct catalog *catalog);
/* Between these two, catalog_trim spares the modules given to catalog_keep, up to
 * CATALOG_MAX_KEPT_BYTES, for a capture that comes back to them often. They nest. */
void catalog_begin_keeping(struct catalog *catalog);
void catalog_end_keeping(struct catalog *catalog);
void catalog_keep(struct catalog_module *module);
/* Frees those of one module, kept or not. Selection and search do this as they go, to keep their
 * peak low. */
void catalog_trim_module(struct catalog_module *module);

/* In order of loading. */
size_t catalog_count(const struct catalog *catalog);
struct catalog_module *catalog_at(const struct catalog *catalog, size_t index);
/* These give NULL for none. Of several with one name, the first loaded. */
struct catalog_module *catalog_find(const struct catalog *catalog, uint32_t id);
struct catalog_module *catalog_find_named(const struct catalog *catalog, const char *name);
struct catalog_module *catalog_core_library(const struct catalog *catalog);

/* Lives until catalog_trim or the module's end. NULL on failure; `err` may be NULL. */
const struct metadata *catalog_metadata(struct catalog *catalog, struct catalog_module *module,
                                        struct error *err);
/* The same for the module that holds a method. NULL also if that is gone. */
const struct metadata *catalog_metadata_of(struct catalog *catalog, struct method_ref method);

/* Only while the module has its metadata, with which it is freed. */
struct method_index *catalog_method_index(struct catalog_module *module);

/* The PDB of this very build; it lives as the metadata does. Else NULL, and `err` says why in words
 * that follow the module's name. A PDB that is supplied later is found after catalog_trim. */
const struct pdb *catalog_pdb(struct catalog *catalog, struct catalog_module *module,
                              struct error *err);

/* A method's IL from its header to the end of its exception clauses. It lives
 * until more IL is read. The reader has failed if there is no body. */
struct reader catalog_method_body(struct catalog *catalog, struct catalog_module *module,
                                  uint32_t method);
