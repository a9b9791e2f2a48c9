/* The definitions of a capture for history, through the mergers; and the times that users type. */
#include "agent/history/moment.h"
#include "agent/kinds/cpu/cpu_profile.h"
#include "agent/kinds/kinds.h"
#include "agent/stacks/frame_forms.h"
#include "tests/fuzz/fuzz.h"

/* Whether it gave a report with this figure in it. */
static bool merge(const char *name, const struct definitions *definitions, const char *figure)
{
    const struct kind *kind = kinds_find(name);
    const struct merger *merger = kind->merger;
    const struct merge_request request = {.period = {0, 1000}};
    void *state = calloc(1, merger->state_bytes);
    fuzz_require(state && merger->begin(state, &request));
    bool is_added = true;
    for (int i = 0; i < 2; i++)
        is_added &= merger->add_amounts(state, definitions, request.period);
    json_t *report = is_added ? merger->report(state) : NULL;
    struct writer text = {0};
    kind->write_report(&text, NULL, report);
    fuzz_require(fuzz_is_utf8(writer_contents(&text)));
    bool has_figure = json_integer_value(json_object_get(report, figure)) > 0;
    writer_free(&text);
    json_decref(report);
    merger->release(state);
    free(state);
    return has_figure;
}

static bool run_history(struct reader input)
{
    struct definitions definitions = {0};
    struct error err;
    while (input.left > 0 && definitions_add(&definitions, reader_block(&input), &err))
        continue;
    bool has_time = merge("cpu", &definitions, "total_ns");
    bool has_count = merge("exceptions", &definitions, "count");
    definitions_free(&definitions);
    return has_time && has_count;
}

static void add(struct writer *out, enum definition_type type, uint32_t id, struct reader body)
{
    size_t block = writer_block_begin(out);
    definition_write(out, type, id, body);
    writer_block_end(out, block);
}

static void seed_history(struct writer *corpus)
{
    static const char group[] = "{\"type\":\"E\",\"thrown_in\":{\"method\":\"M\"},\"stack\":[]}";
    static const struct timed_amount amounts[] = {
        {1, 1, 7, 50}, {2, 2, 7, 50}, {3, CPU_KEY_CLOCK, 0, 120}, {4, CPU_KEY_THROTTLED, 0, 9}};
    struct writer seed = {0}, frame = {0};
    frame_encode(&frame, &(struct frame){.method = "Shop.Checkout.Total", .module = "Shop"});
    add(&seed, DEFINITION_FRAME, 5, writer_contents(&frame));
    for (uint32_t node = 1; node <= 2; node++)
        add(&seed, DEFINITION_TREE_NODE, node, reader_of((uint32_t[]){node - 1, 5}, 8));
    add(&seed, DEFINITION_THREAD, 7, reader_of("Worker", 7));
    add(&seed, DEFINITION_GROUP, 1, reader_of(group, strlen(group)));
    add(&seed, DEFINITION_AMOUNTS, 0, reader_of(amounts, sizeof amounts));
    writer_free(&frame);
    fuzz_add_seed(corpus, &seed);
}

const struct fuzz_target fuzz_history = {"history", run_history, seed_history};

static bool run_moment(struct reader input)
{
    struct writer text = {0};
    struct error err;
    int64_t wall_ns;
    writer_bytes(&text, input.next, input.left);
    bool accepted = moment_parse("from", writer_as_text(&text), INT64_C(1) << 60, &wall_ns, &err);
    fuzz_require(accepted ? wall_ns >= 0 : fuzz_is_utf8(reader_of(err.detail, strlen(err.detail))));
    writer_free(&text);
    return accepted;
}

static void seed_moment(struct writer *corpus)
{
    static const char *const texts[] = {"-1h 5m", "2024-05-01T03:00:00.25+02:00", "now"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_block(corpus, reader_of(texts[i], strlen(texts[i])));
}

const struct fuzz_target fuzz_moment = {"moment", run_moment, seed_moment};
