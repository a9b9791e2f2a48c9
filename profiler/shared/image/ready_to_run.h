/* What a ReadyToRun image says was inlined where, after the runtime's readytorun-format.md. The
 * runtime tells this only to a profiler that was loaded at start-up. Nothing allocates. */
#pragma once

#include "profiler/shared/image/pe.h"

enum ready_to_run_section {
    R2R_MANIFEST_METADATA = 112,
    R2R_INLINING_INFO = 114,
    R2R_COMPONENTS = 115,
    R2R_OWNER_COMPOSITE = 116,
    R2R_CROSS_MODULE_INLINING_INFO = 119,
};

struct ready_to_run {
    const struct pe *pe;
    const void *base;
    bool spans_assemblies; /* it was built to inline across them, or into a composite image */
    struct reader sections;
};

/* For an image that is wholly in memory. False if it is not precompiled. */
MUST_USE bool ready_to_run_open(struct ready_to_run *image, const struct pe *pe, const void *base);

/* A composite image has the code of several assemblies, whose R2R_OWNER_COMPOSITE names its file.
 */
MUST_USE bool ready_to_run_open_composite(struct ready_to_run *image, const struct pe *pe,
                                          const void *base);
/* Its part for the assembly of this row of its manifest. */
MUST_USE bool ready_to_run_open_component(struct ready_to_run *part,
                                          const struct ready_to_run *composite, uint32_t row);

/* A failed reader if there is none. */
struct reader ready_to_run_section(const struct ready_to_run *image,
                                   enum ready_to_run_section type);

/* Assembly 0 is the image's own. Then come its AssemblyRefs, and then those of its manifest.
 * A composite image has only the last. */
struct ready_to_run_method {
    uint32_t assembly, token;
};

typedef void inlining_visitor(void *context, struct ready_to_run_method inlinee,
                              struct ready_to_run_method inliner);

/* False if a table is damaged. */
MUST_USE bool ready_to_run_visit_inlining(const struct ready_to_run *image, inlining_visitor *visit,
                                          void *context);
