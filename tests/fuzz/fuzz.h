/* One fuzz target for each parser of outside bytes. libFuzzer drives them through engine.c, and
 * replay.c runs their seeds in the ordinary test suite. */
#pragma once

#include "profiler/shared/base/writer.h"

#define CONDITIONS_APP APPS_DIR "/conditions/conditions.dll"

struct fuzz_target {
    const char *name;
    /* Whether the parser accepted the input. A broken promise aborts. */
    bool (*run)(struct reader input);
    /* Appends inputs that it accepts, each as a block. */
    void (*seed)(struct writer *corpus);
};

extern const struct fuzz_target fuzz_ipc, fuzz_messages, fuzz_ring, fuzz_values, fuzz_stack;
extern const struct fuzz_target fuzz_pe, fuzz_metadata, fuzz_signature, fuzz_il, fuzz_pdb;
extern const struct fuzz_target fuzz_tree, fuzz_machines, fuzz_sql, fuzz_served, fuzz_census,
    fuzz_held;
extern const struct fuzz_target fuzz_module, fuzz_pattern, fuzz_condition, fuzz_bytecode;
extern const struct fuzz_target fuzz_watch, fuzz_locals, fuzz_frame, fuzz_thrown;
extern const struct fuzz_target fuzz_nettrace, fuzz_counters, fuzz_history, fuzz_moment, fuzz_rules;

/* Ends with NULL. */
extern const struct fuzz_target *const fuzz_targets[];

/* Exits if there is none. */
const struct fuzz_target *fuzz_target_named(const char *name);

#define fuzz_require(truth) ((truth) ? (void)0 : fuzz_fail(#truth, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *promise, const char *file, int line);

/* Appends the contents as a seed, and frees them. */
void fuzz_add_seed(struct writer *corpus, struct writer *contents);
void fuzz_add_file(struct writer *corpus, const char *path);

bool fuzz_is_utf8(struct reader text);
