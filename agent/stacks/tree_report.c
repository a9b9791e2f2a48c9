#include "agent/stacks/tree_report.h"

#include "agent/methods/framework.h"
#include "agent/render/members.h"
#include "agent/stacks/frame_forms.h"
#include "agent/stacks/profile.h"

#include <stdlib.h>

enum {
    MAX_DEPTH = 1024,
    LEAST_SHOWN_PER_MILLE = 5,
};

const struct sum_rule tree_report_sum_rules[] = {
    {"total_ns", .way = SUM_ADD},
    {"bytes", .way = SUM_ADD},
    {"count", .way = SUM_ADD},
    {"self_ns", .way = SUM_ADD},
    {"self_bytes", .way = SUM_ADD},
    {"children", SUM_MERGE, tree_report_sum_rules},
    {0},
};

struct walk {
    struct profile *profile;
    const struct weight *weights;
    struct frame path[MAX_DEPTH]; /* filled from the end, so that it reads innermost first */
};

static const json_t *children_of(const json_t *node)
{
    return json_object_get(node, "children");
}

static uint64_t own_amount(const json_t *node, const struct weight *weight)
{
    if (weight->self_name && json_object_get(node, weight->self_name))
        return member_count(node, weight->self_name);
    uint64_t amount = member_count(node, weight->name);
    for (size_t i = 0; i < json_array_size(children_of(node)); i++)
        amount -= MIN_OF(amount, member_count(json_array_get(children_of(node), i), weight->name));
    return amount;
}

static void add_children(struct walk *walk, const json_t *parent, size_t depth)
{
    for (size_t i = 0; depth <= MAX_DEPTH && i < json_array_size(children_of(parent)); i++) {
        const json_t *node = json_array_get(children_of(parent), i);
        struct frame *frames = walk->path + MAX_DEPTH - depth;
        *frames = frame_from_json(node);
        uint64_t amounts[MAX_WEIGHTS] = {0}, any = 0;
        for (unsigned w = 0; w < weights_count(walk->weights); w++)
            any |= amounts[w] = own_amount(node, &walk->weights[w]);
        if (any)
            profile_add(walk->profile, frames, depth, amounts);
        add_children(walk, node, depth + 1);
    }
}

bool tree_report_list_stacks(struct profile *profile, const json_t *report)
{
    struct walk *walk = malloc(sizeof *walk);
    if (!walk)
        return false;
    walk->profile = profile;
    walk->weights = profile_weights(profile);
    add_children(walk, json_object_get(report, "tree"), 1);
    free(walk);
    return true;
}

struct page {
    struct writer *out;
    const struct weight *weight;
    uint64_t total;
    struct writer margin; /* the branches that pass to the left of the current line */
};

static void begin_line(const struct page *page, uint64_t amount, const char *branch)
{
    weight_write_share(page->out, page->weight->unit, amount, page->total);
    writer_bytes(page->out, page->margin.data, page->margin.size);
    writer_text(page->out, branch);
}

static uint64_t amount_of(const struct page *page, const json_t *node)
{
    return member_count(node, page->weight->name);
}

static size_t count_shown(const struct page *page, const json_t *nodes)
{
    size_t count = 0;
    while (count < json_array_size(nodes) &&
           (double)amount_of(page, json_array_get(nodes, count)) * 1000 >=
               (double)page->total * LEAST_SHOWN_PER_MILLE)
        count++;
    return count;
}

static uint64_t sum_from(const struct page *page, const json_t *nodes, size_t first)
{
    uint64_t sum = 0;
    for (size_t i = first; i < json_array_size(nodes); i++)
        sum += amount_of(page, json_array_get(nodes, i));
    return sum;
}

static bool is_plumbing(const json_t *node)
{
    const char *module = member_text(node, "module");
    return framework_has_assembly(module) || strstr(module, ".so");
}

/* The one callee that takes all but a trace of the node's weight, or NULL. */
static const json_t *sole_callee(const struct page *page, const json_t *node)
{
    const json_t *first = json_array_get(children_of(node), 0);
    double rest = (double)amount_of(page, node) - (double)amount_of(page, first);
    return count_shown(page, children_of(node)) == 1 &&
                   rest * 1000 < (double)page->total * LEAST_SHOWN_PER_MILLE
               ? first
               : NULL;
}

/* A request passes through dozens of framework frames that only hand on. Those after `*node` are
 * counted, and *node becomes the last of them. */
static size_t skip_plumbing(const struct page *page, const json_t **node)
{
    size_t count = 0;
    for (const json_t *next; is_plumbing(*node) && (next = sole_callee(page, *node)) &&
                             is_plumbing(next) && sole_callee(page, next);
         count++)
        *node = next;
    return count;
}

/* Only a fork indents, since stacks are far deeper than a terminal is wide. */
static void write_children(struct page *page, const json_t *parent)
{
    const json_t *nodes = children_of(parent);
    size_t shown = count_shown(page, nodes), margin = page->margin.size;
    uint64_t hidden = sum_from(page, nodes, shown);
    bool shows_rest = (double)hidden * 1000 >= (double)page->total * LEAST_SHOWN_PER_MILLE;
    bool forks = shown + shows_rest > 1;
    for (size_t i = 0; i < shown; i++) {
        const json_t *node = json_array_get(nodes, i);
        bool is_last = i + 1 == shown && !shows_rest;
        struct frame frame = frame_from_json(node);
        begin_line(page, amount_of(page, node), !forks ? "" : is_last ? "`- " : "|- ");
        frame_write_text(page->out, &frame);
        size_t skipped = skip_plumbing(page, &node);
        if (skipped > 0)
            writer_format(page->out, "  (and %zu more of the framework)", skipped);
        writer_u8(page->out, '\n');
        writer_text(&page->margin, !forks ? "" : is_last ? "   " : "|  ");
        write_children(page, node);
        page->margin.size = margin;
    }
    if (shows_rest) {
        begin_line(page, hidden, forks ? "`- " : "");
        writer_format(page->out, "(%zu lighter paths)\n", json_array_size(nodes) - shown);
    }
}

void tree_report_write_text(struct writer *out, const struct weight *weights, const json_t *tree)
{
    struct page page = {.out = out, .weight = weights, .total = member_count(tree, weights->name)};
    if (page.total == 0) {
        writer_text(out, "No stacks were recorded.\n");
        return;
    }
    writer_format(out, "Callers above callees; paths under %.1f%% are left out.\n",
                  LEAST_SHOWN_PER_MILLE / 10.0);
    write_children(&page, tree);
    out->failed |= page.margin.failed;
    writer_free(&page.margin);
}
