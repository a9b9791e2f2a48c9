/* A tree reads:
 *
 *     share    total     self  calls  method
 *      100%  42.1 ms   310 us      1  Shop.OrderHistory.Load  OrderHistory.cs:14
 *        5%  2.10 ms  2.10 ms      1  |- Shop.Database.Orders  Database.cs:9
 *       94%  39.7 ms  39.7 ms     20  `- Shop.Database.Lines  Database.cs:16
 */
#include "agent/kinds/trace/tree_text.h"

#include "agent/render/members.h"
#include "agent/render/text_table.h"
#include "agent/stacks/frame_forms.h"

#include <inttypes.h>

enum {
    LIGHT_SHARE = 100,       /* a callee is light below one part in this many */
    MAX_INDENTED_DEPTH = 16, /* below it, a line gives its depth as a number */
};

struct page {
    struct text_table table;
    uint64_t total_ns, least_ns;
    struct writer margin, cell;
};

static const json_t *children_of(const json_t *node)
{
    return json_object_get(node, "children");
}

static void end_cell(struct page *page)
{
    text_table_text(&page->table, writer_as_text(&page->cell));
    page->table.cells.failed |= page->cell.failed || page->margin.failed;
    writer_rewind(&page->cell, 0);
}

/* Leaves the last cell open, after its branch. */
static void begin_row(struct page *page, uint64_t total_ns, const json_t *node, size_t depth,
                      bool is_last)
{
    writer_format(&page->cell, "%.0f%%",
                  100.0 * (double)total_ns / (double)MAX_OF(page->total_ns, 1));
    end_cell(page);
    text_table_duration(&page->table, (int64_t)total_ns);
    if (node) {
        text_table_duration(&page->table, (int64_t)member_count(node, "self_ns"));
        text_table_count(&page->table, member_count(node, "calls"));
    } else {
        end_cell(page);
        end_cell(page);
    }
    writer_bytes(&page->cell, page->margin.data, page->margin.size);
    if (depth > MAX_INDENTED_DEPTH)
        writer_format(&page->cell, "%zu: ", depth);
    else if (depth > 0)
        writer_text(&page->cell, is_last ? "`- " : "|- ");
}

static void end_row(struct page *page)
{
    end_cell(page);
    text_table_end_row(&page->table);
}

static void write_node(struct page *page, const json_t *node, size_t depth, bool is_last)
{
    struct frame frame = frame_from_json(node);
    begin_row(page, member_count(node, "total_ns"), node, depth, is_last);
    frame_write_text(&page->cell, &frame);
    if (member_count(node, "running") > 0)
        writer_format(&page->cell, "  (%" PRIu64 " not seen to end)",
                      member_count(node, "running"));
    if (json_object_get(node, "incomplete"))
        writer_text(&page->cell, "  (incomplete: it may have taken longer)");
    end_row(page);
}

/* Such a node may be the culprit, however little time it shows. */
static bool has_unknown_time(const json_t *node)
{
    bool found = json_object_get(node, "incomplete") || json_object_get(node, "running") ||
                 strcmp(member_text(node, "method"), FRAME_CUT_METHOD) == 0;
    for (size_t i = 0; !found && i < json_array_size(children_of(node)); i++)
        found = has_unknown_time(json_array_get(children_of(node), i));
    return found;
}

static bool is_light(const struct page *page, const json_t *node)
{
    return member_count(node, "total_ns") < page->least_ns && !has_unknown_time(node);
}

/* A row that stood for one leaf would only hide its name. */
static bool is_worth_folding(const struct page *page, const json_t *nodes)
{
    size_t rows = 0;
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (is_light(page, node))
            rows += 1 + json_array_size(children_of(node));
    }
    return rows > 1;
}

static void write_children(struct page *page, const json_t *parent, size_t depth)
{
    const json_t *nodes = children_of(parent);
    size_t light_count = 0, margin = page->margin.size;
    uint64_t light_ns = 0;
    bool folds = depth > 0 && is_worth_folding(page, nodes);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (folds && is_light(page, node)) {
            light_count++;
            light_ns += member_count(node, "total_ns");
            continue;
        }
        bool is_last = i + 1 == json_array_size(nodes) && light_count == 0;
        write_node(page, node, depth, is_last);
        if (depth > 0 && depth <= MAX_INDENTED_DEPTH)
            writer_text(&page->margin, is_last ? "   " : "|  ");
        write_children(page, node, depth + 1);
        page->margin.size = margin;
    }
    if (light_count > 0) {
        begin_row(page, light_ns, NULL, depth, true);
        writer_format(&page->cell, "(%zu %s under 1%%)", light_count,
                      light_count == 1 ? "callee" : "callees");
        end_row(page);
    }
}

void tree_text_write(struct writer *out, const json_t *all)
{
    static const char *const headings[] = {"share", "total", "self", "calls", "method", NULL};
    struct page page = {.total_ns = member_count(all, "total_ns")};
    page.least_ns = page.total_ns / LIGHT_SHARE;
    text_table_headings(&page.table, headings);
    write_children(&page, all, 0);
    text_table_finish(&page.table, out);
    writer_free(&page.margin);
    writer_free(&page.cell);
}
