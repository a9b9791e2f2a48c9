/* A stored event of a thread dump, with the frame that it refers to. */
#include "agent/kinds/stacks/thread_event.h"
#include "agent/stacks/frame_forms.h"
#include "tests/fuzz/fuzz.h"

static bool render(struct writer *out, struct reader body, const struct definitions *definitions,
                   enum output_format format)
{
    writer_rewind(out, 0);
    const struct stored_event event = {.seq = 1, .body = body, .definitions = definitions};
    return thread_event_write(out, &event, format);
}

static bool run_stack(struct reader input)
{
    struct definitions definitions = {0};
    struct writer out = {0};
    struct error err;
    struct reader definition = reader_block(&input);
    bool accepted = definitions_add(&definitions, definition, &err) &&
                    render(&out, input, &definitions, FORMAT_JSON);
    if (accepted) {
        json_t *event = json_loadb((const char *)out.data, out.size, JSON_ALLOW_NUL, NULL);
        fuzz_require(json_is_array(json_object_get(event, "stack")));
        json_decref(event);
        fuzz_require(render(&out, input, &definitions, FORMAT_TEXT));
        fuzz_require(fuzz_is_utf8(writer_contents(&out)) && !memchr(out.data, '\033', out.size));
    }
    definitions_free(&definitions);
    writer_free(&out);
    return accepted;
}

static void seed_stack(struct writer *corpus)
{
    static const uint32_t stack[] = {7, 7, 7, 7, 7, 7, 8};
    struct writer frame = {0}, seed = {0};
    frame_encode(&frame,
                 &(struct frame){"Größe.\033Run", "Run()", "App", "/a/b.cs", 42, .il_offset = 3});
    size_t block = writer_block_begin(&seed);
    definition_write(&seed, DEFINITION_FRAME, 7, writer_contents(&frame));
    writer_block_end(&seed, block);
    writer_block(&seed, reader_of(stack, sizeof stack));
    thread_event_append(&seed, &(struct thread_stack){.sample = 1, .thread_id = 2}, "\"name\"\033");
    fuzz_add_seed(corpus, &seed);
    writer_free(&frame);
}

const struct fuzz_target fuzz_stack = {"stack", run_stack, seed_stack};
