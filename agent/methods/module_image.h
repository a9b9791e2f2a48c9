/* The bytes of one loaded module: from its file where the profiler can open that, else from the
 * app's memory. The file is read with pread, since a mapping would fault if it were truncated. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/method_index.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/type_index.h"

struct module_image {
    struct catalog_source source;
    uint32_t module_id;
    int fd; /* -1 when reading the app's memory */
    struct pe pe;
    struct writer metadata_bytes;
    struct metadata metadata;
    struct type_index type_index;
    struct method_index method_index;
    struct writer code; /* for the metadata's bodies: a stretch of the image, from code_rva on */
    uint32_t code_rva;

    /* The catalog sets one of these once it has looked for the PDB. */
    struct pdb *pdb;
    struct error no_pdb;
    bool kept;
};

MUST_USE struct module_image *module_image_open(struct catalog_source source,
                                                const struct catalog_module *module,
                                                struct error *err);
void module_image_close(struct module_image *image); /* accepts NULL */

/* Both append to `out` all the bytes asked for, or fail. */
MUST_USE bool module_image_read(const struct module_image *image, uint32_t offset, uint32_t size,
                                struct writer *out, struct error *err);
MUST_USE bool module_image_read_range(const struct module_image *image, struct pe_range range,
                                      struct writer *out, struct error *err);
