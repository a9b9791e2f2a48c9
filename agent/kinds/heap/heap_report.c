#include "agent/kinds/heap/heap_report.h"

#include "agent/kinds/heap/heap_run.h"
#include "agent/render/members.h"
#include "agent/render/text.h"
#include "agent/stacks/call_tree.h"
#include "agent/support/document.h"

#include <stdlib.h>

#define OTHER "[other]"

enum {
    TYPES_WITH_PATHS = 500,
    PATHS_PER_TYPE = 5,
    MAX_STEPS = 256,
    /* A share that is lighter than one part in this many has no node of its own in the tree. */
    LIGHTEST_SHARE = 20000,
    TYPES_IN_TEXT = 15,
    TYPES_WITH_PATHS_IN_TEXT = 5,
    PATHS_IN_TEXT = 2,
    STEPS_AT_EACH_END = 4,
    PATH_INDENT = 8,
};

const struct weight heap_weights[] = {{"bytes", "self_bytes", "inuse_space", UNIT_BYTES},
                                      {"count", NULL, "inuse_objects", UNIT_COUNT},
                                      {0}};

struct row {
    const char *name;
    uint32_t type; /* NUMBERING_NONE for one that has gone */
    int64_t count, bytes, count_change, bytes_change;
};

struct rows VECTOR(struct row);

static int by_growth(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    int order = COMPARE(b->bytes_change, a->bytes_change);
    order = order ? order : COMPARE(b->bytes, a->bytes);
    return order ? order : strcmp(a->name, b->name);
}

/* With nothing earlier, all of a type is its growth. */
static struct rows list_types(const struct heap_paths *paths, const json_t *earlier)
{
    struct rows rows = {0};
    for (uint32_t i = 0; i < paths->types.count; i++) {
        const struct heap_type *type = numbering_value(&paths->types, i);
        int64_t count = (int64_t)type->count, bytes = (int64_t)type->bytes;
        vector_add(&rows,
                   (struct row){heap_paths_type_name(paths, i), i, count, bytes, count, bytes});
    }
    const json_t *types = json_object_get(earlier, "types");
    for (size_t i = 0; i < json_array_size(types) && !rows.failed; i++) {
        const json_t *type = json_array_get(types, i);
        const char *name = member_text(type, "type");
        size_t at = numbering_find(&paths->types, reader_of(name, strlen(name) + 1));
        if (at == NUMBERING_NONE) {
            at = rows.count;
            vector_add(&rows, (struct row){name, .type = NUMBERING_NONE});
        }
        if (at < rows.count) {
            rows.at[at].count_change = rows.at[at].count - (int64_t)member_count(type, "count");
            rows.at[at].bytes_change = rows.at[at].bytes - (int64_t)member_count(type, "bytes");
        }
    }
    vector_sort(&rows, by_growth);
    return rows;
}

static json_t *describe_share(const struct heap_paths *paths, const struct heap_share *share)
{
    return json_pack("{s:I, s:I, s:o}", "count", (json_int_t)share->count, "bytes",
                     (json_int_t)share->bytes, "path", heap_paths_json(paths, share->step));
}

static json_t *types_json(const struct heap_paths *paths, const uint32_t *heaviest,
                          const json_t *earlier)
{
    struct rows rows = list_types(paths, earlier);
    json_t **lists = calloc(paths->types.count + 1, sizeof(void *));
    json_t *types = lists && !rows.failed ? json_array() : NULL;
    for (size_t i = 0; types && i < rows.count; i++) {
        const struct row *row = &rows.at[i];
        if (row->count == 0 && row->count_change == 0)
            continue;
        json_t *type = json_pack("{s:o, s:I, s:I}", "type", member_of_text(row->name), "count",
                                 (json_int_t)row->count, "bytes", (json_int_t)row->bytes);
        if (earlier)
            type = document_merge(type, json_pack("{s:I, s:I}", "count_change",
                                                  (json_int_t)row->count_change, "bytes_change",
                                                  (json_int_t)row->bytes_change));
        if (i < TYPES_WITH_PATHS && row->count > 0) {
            type = document_set(type, "paths", json_array());
            lists[row->type] = json_object_get(type, "paths");
        }
        types = document_append(types, type);
    }
    for (uint32_t i = 0; types && i < paths->shares.count; i++) {
        const struct heap_share *share = numbering_value(&paths->shares, heaviest[i]);
        json_t *list = share->type == NUMBERING_NONE ? NULL : lists[share->type];
        if (list && json_array_size(list) < PATHS_PER_TYPE)
            json_array_append_new(list, describe_share(paths, share));
    }
    free(lists);
    vector_free(&rows);
    return types;
}

/* A light share goes under its root alone, which keeps the tree small enough to draw. */
static void add_share(struct call_tree *tree, struct frame_table *frames,
                      const struct heap_paths *paths, const struct heap_share *share)
{
    uint32_t stack[MAX_STEPS];
    size_t count = 0;
    bool is_light = share->bytes < paths->bytes / LIGHTEST_SHARE;
    struct writer name = {0};
    text_write_short_type(&name, is_light || share->type == NUMBERING_NONE
                                     ? OTHER
                                     : heap_paths_type_name(paths, share->type));
    stack[count++] = frame_table_add_named(frames, writer_as_text(&name));
    writer_free(&name);
    for (uint32_t step = share->step; step != NUMBERING_NONE && count < MAX_STEPS;) {
        const char *text = heap_paths_step_back(paths, &step);
        if (!is_light || step == NUMBERING_NONE)
            stack[count++] = frame_table_add_named(frames, text);
    }
    call_tree_add(tree, (struct stack){stack, count},
                  (const uint64_t[]){share->bytes, share->count});
}

static json_t *tree_json(const struct heap_paths *paths, const uint32_t *heaviest,
                         struct recording *recording)
{
    struct frame_table *frames = frame_table_create(recording);
    struct call_tree *tree = frames ? call_tree_create(frames, heap_weights) : NULL;
    for (uint32_t i = 0; tree && i < paths->shares.count; i++)
        add_share(tree, frames, paths, numbering_value(&paths->shares, heaviest[i]));
    json_t *json = tree ? call_tree_json(tree) : NULL;
    call_tree_destroy(tree);
    frame_table_destroy(frames);
    return json;
}

json_t *heap_report_json(const struct heap_paths *paths, const json_t *earlier,
                         struct recording *recording)
{
    uint32_t *heaviest = numbering_by_weight(&paths->shares);
    json_t *report =
        heaviest
            ? json_pack("{s:I, s:I, s:o, s:o}", "objects", (json_int_t)paths->count, "bytes",
                        (json_int_t)paths->bytes, "types", types_json(paths, heaviest, earlier),
                        "tree", tree_json(paths, heaviest, recording))
            : NULL;
    free(heaviest);
    if (!earlier)
        return report;
    return document_merge(
        report,
        json_pack("{s:O, s:I, s:I}", "since", json_object_get(earlier, "id"), "objects_change",
                  (json_int_t)paths->count - (json_int_t)member_count(earlier, "objects"),
                  "bytes_change",
                  (json_int_t)paths->bytes - (json_int_t)member_count(earlier, "bytes")));
}

/* Text */

static void write_change(struct writer *out, const json_t *object, const char *name,
                         void (*write)(struct writer *out, uint64_t amount))
{
    json_int_t change = json_integer_value(json_object_get(object, name));
    writer_u8(out, change < 0 ? '-' : '+');
    write(out, change < 0 ? -(uint64_t)change : (uint64_t)change);
}

void heap_report_write_path(struct writer *out, const json_t *steps, int indent)
{
    size_t count = json_array_size(steps);
    for (size_t i = 0; i < count; i++) {
        bool is_left_out = i >= STEPS_AT_EACH_END && i + STEPS_AT_EACH_END < count &&
                           count > 2 * STEPS_AT_EACH_END + 1;
        const char *step = json_string_value(json_array_get(steps, i));
        if (is_left_out && i == STEPS_AT_EACH_END)
            writer_format(out, "\n%*s-> ... %zu steps", indent, "",
                          count - 2 * (size_t)STEPS_AT_EACH_END);
        if (is_left_out || !step)
            continue;
        if (i > 0)
            writer_format(out, "\n%*s-> ", indent, "");
        text_write_escaped(out, step);
    }
    writer_u8(out, '\n');
}

static void write_path(struct writer *out, const json_t *share)
{
    writer_text(out, "      ");
    text_write_size(out, member_count(share, "bytes"));
    writer_text(out, " held by ");
    heap_report_write_path(out, json_object_get(share, "path"), PATH_INDENT);
}

static void write_type(struct writer *out, const json_t *type, bool with_paths)
{
    writer_text(out, "  ");
    if (json_object_get(type, "bytes_change")) {
        write_change(out, type, "bytes_change", text_write_size);
        writer_text(out, " (");
        write_change(out, type, "count_change", text_write_count);
        writer_text(out, ") to ");
    }
    text_write_size(out, member_count(type, "bytes"));
    writer_text(out, " in ");
    text_write_count(out, member_count(type, "count"));
    writer_text(out, "  ");
    text_write_escaped(out, member_text(type, "type"));
    writer_u8(out, '\n');
    const json_t *paths = json_object_get(type, "paths");
    for (size_t i = 0; with_paths && i < MIN_OF(json_array_size(paths), PATHS_IN_TEXT); i++)
        if (i == 0 ||
            member_count(json_array_get(paths, i), "bytes") >= member_count(type, "bytes") / 10)
            write_path(out, json_array_get(paths, i));
}

void heap_report_write_text(struct writer *out, const json_t *capture, const json_t *report)
{
    (void)capture;
    const json_t *types = json_object_get(report, "types");
    bool is_compared = json_object_get(report, "bytes_change");
    if (!heap_run_write_pause(out, report))
        return;
    text_write_label(out, "live");
    text_write_size(out, member_count(report, "bytes"));
    writer_text(out, " in ");
    text_write_count(out, member_count(report, "objects"));
    writer_text(out, is_compared ? " objects, " : " objects");
    if (is_compared) {
        write_change(out, report, "bytes_change", text_write_size);
        writer_text(out, " since ");
        text_write_escaped(out, member_text(report, "since"));
    }
    writer_text(out, is_compared ? "\n\nWhat grew most:\n" : "\n\nWhat takes most:\n");
    size_t shown = 0;
    for (; shown < MIN_OF(json_array_size(types), TYPES_IN_TEXT); shown++) {
        const json_t *type = json_array_get(types, shown);
        if (is_compared && member_count(type, "bytes_change") == 0)
            break;
        write_type(out, type, shown < TYPES_WITH_PATHS_IN_TEXT);
    }
    writer_text(out, shown == 0 ? "  No type grew.\n" : "");
}
