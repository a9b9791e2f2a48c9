/* A whole assembly, through all that tells its state machines by their IL. */
#include "profiler/engines/rejit/rewrite/async_points.h"
#include "profiler/shared/image/method_code.h"
#include "profiler/shared/image/names.h"
#include "profiler/shared/image/outcome.h"
#include "profiler/shared/image/pe.h"
#include "profiler/shared/image/tail_calls.h"
#include "profiler/shared/image/type_index.h"
#include "tests/fuzz/fuzz.h"

enum {
    MAX_METHODS = 300 /* so that a large input stays quick */
};

struct image {
    struct pe pe;
    const void *base;
};

static struct reader body_at(const void *context, uint32_t rva)
{
    const struct image *image = context;
    return pe_reader_at(&image->pe, image->base, rva);
}

static void read_method(const struct metadata *md, uint32_t method, struct writer *names)
{
    struct state_machine machine;
    if (state_machine_of(md, method, &machine) == STATE_MACHINE_ASYNC)
        async_points_fit(md, machine.move_next, machine.builder_field);
    struct outcome outcome = outcome_of(md, method, &machine);
    while (state_machine_next(md, method, &machine))
        fuzz_require(machine.move_next != 0);
    fuzz_require((outcome.moment == OUTCOME_NOWHERE) == (outcome.reason != NULL));
    struct il_body code = method_code_read(md, method);
    tail_calls_are_needed(md, &code);
    il_free(&code);
    names_method(names, md, method);
}

static bool run_machines(struct reader input)
{
    struct image image = {.base = input.next};
    struct reader bytes;
    struct metadata md;
    struct error err;
    if (!pe_parse(&image.pe, input.next, input.left, PE_FLAT, &err) || image.pe.size > input.left ||
        !pe_find_metadata(&image.pe, input.next, &bytes, &err) ||
        !metadata_open(&md, bytes.next, bytes.left, &err))
        return false;
    struct type_index index = {0};
    struct writer names = {0};
    md.type_index = &index;
    md.bodies = (struct method_bodies){body_at, &image};
    struct token_range methods = metadata_all(&md, TABLE_METHOD_DEF);
    for (uint32_t i = 0; i < MIN_OF(methods.end - methods.first, MAX_METHODS); i++)
        read_method(&md, methods.first + i, &names);
    fuzz_require(fuzz_is_utf8(writer_contents(&names)));
    writer_free(&names);
    type_index_free(&index);
    return true;
}

#define BUILD(name) APPS_DIR "/machines_" name "/machines_" name ".dll"

static void seed_machines(struct writer *corpus)
{
    fuzz_add_file(corpus, BUILD("fs"));
    fuzz_add_file(corpus, BUILD("fs_debug"));
    fuzz_add_file(corpus, BUILD("cs_debug_same_stripped"));
}

const struct fuzz_target fuzz_machines = {"machines", run_machines, seed_machines};
