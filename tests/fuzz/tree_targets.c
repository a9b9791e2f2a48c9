/* The call trees of a trace, from the ring or from a stored event. */
#include "agent/kinds/trace/summed_tree.h"
#include "agent/kinds/trace/tree_text.h"
#include "profiler/shared/wire/trace.h"
#include "tests/fuzz/fuzz.h"

enum {
    METHOD_COUNT = 300
};

static struct frame any_frame(const void *context, uint32_t method_index)
{
    (void)context;
    fuzz_require(method_index < METHOD_COUNT);
    return (struct frame){.method = "Shop.Checkout.Total"};
}

static bool run_tree(struct reader input)
{
    struct summed_tree tree = {0};
    bool accepted = summed_tree_add(&tree, input, METHOD_COUNT);
    json_t *all = summed_tree_json(&tree, &(struct tree_view){any_frame, .heaviest_first = true});
    fuzz_require(all && json_integer_value(json_object_get(all, "total_ns")) >= 0);
    struct writer text = {0};
    tree_text_write(&text, all);
    fuzz_require(!text.failed && fuzz_is_utf8(writer_contents(&text)));
    writer_free(&text);
    json_decref(all);
    summed_tree_free(&tree);
    return accepted;
}

static void seed_tree(struct writer *corpus)
{
    static const struct tree_node nodes[] = {
        {.calls = 1, .total_ns = 900},
        {.calls = 2, .total_ns = 30, .method_index = 1, .depth = 1, .flags = NODE_HANDS_TASK},
        {.calls = 2,
         .total_ns = 700,
         .running = 1,
         .method_index = 2,
         .depth = 2,
         .flags = NODE_AWAITED},
        {.calls = 20, .total_ns = 100, .cut_calls = 3, .method_index = 3, .depth = 1},
    };
    writer_block(corpus, reader_of(nodes, sizeof nodes));
}

const struct fuzz_target fuzz_tree = {"tree", run_tree, seed_tree};
