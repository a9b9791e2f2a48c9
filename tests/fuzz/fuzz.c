#include "tests/fuzz/fuzz.h"

#include "agent/support/file.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

const struct fuzz_target *const fuzz_targets[] = {
    &fuzz_ipc,       &fuzz_messages, &fuzz_ring,  &fuzz_values,   &fuzz_pe,       &fuzz_metadata,
    &fuzz_signature, &fuzz_il,       &fuzz_pdb,   &fuzz_module,   &fuzz_pattern,  &fuzz_condition,
    &fuzz_bytecode,  &fuzz_stack,    &fuzz_tree,  &fuzz_machines, &fuzz_sql,      &fuzz_served,
    &fuzz_watch,     &fuzz_locals,   &fuzz_frame, &fuzz_thrown,   &fuzz_nettrace, &fuzz_counters,
    &fuzz_history,   &fuzz_moment,   &fuzz_rules, &fuzz_census,   &fuzz_held,     NULL,
};

const struct fuzz_target *fuzz_target_named(const char *name)
{
    for (const struct fuzz_target *const *target = fuzz_targets; *target; target++)
        if (strcmp((*target)->name, name) == 0)
            return *target;
    fprintf(stderr, "There is no fuzz target \"%s\". The targets are:", name);
    for (const struct fuzz_target *const *target = fuzz_targets; *target; target++)
        fprintf(stderr, " %s", (*target)->name);
    fputc('\n', stderr);
    exit(2);
}

void fuzz_fail(const char *promise, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, promise);
    abort();
}

void fuzz_add_seed(struct writer *corpus, struct writer *contents)
{
    writer_block(corpus, writer_contents(contents));
    writer_free(contents);
}

void fuzz_add_file(struct writer *corpus, const char *path)
{
    struct writer contents = {0};
    struct error err;
    if (!file_read(path, SIZE_MAX / 2, &contents, &err))
        fuzz_fail(err.detail, __FILE__, __LINE__);
    fuzz_add_seed(corpus, &contents);
}

/* By jansson's rules, which are those that our replies must meet. */
bool fuzz_is_utf8(struct reader text)
{
    json_t *string = json_stringn(text.left > 0 ? (const char *)text.next : "", text.left);
    bool valid = string;
    json_decref(string);
    return valid;
}
