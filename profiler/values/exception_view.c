#include "profiler/values/exception_view.h"

#include "profiler/image/rows.h"
#include "profiler/values/items.h"
#include "profiler/values/text.h"
#include "profiler/values/views.h"

enum {
    STORED_MESSAGE,
    STORED_INNER,
    STORED_DETAIL, /* what a subclass's Message adds */
    MAX_LISTED_CAUSES = 32,
};

static struct value stored_message(struct reading *reading, struct value exception)
{
    struct value message = view_part(reading, exception, STORED_MESSAGE);
    const struct literal *otherwise = exception.layout->default_message;
    return message.layout == &layout_null && otherwise ? value_of_literal(otherwise) : message;
}

/* A layout's element, where it has one, presents the same object as its whole message. */
static struct value built_message(struct reading *reading, struct value exception)
{
    if (!exception.layout->element ||
        view_part(reading, exception, STORED_DETAIL).layout == &layout_null)
        return stored_message(reading, exception);
    return (struct value){exception.layout->element, exception.address, exception.trusted};
}

/* A subclass whose Message only returns a field has that field under the name. */
struct value exception_message(struct reading *reading, struct value exception)
{
    static struct member_cache cache;
    const struct member *message = layout_member(exception.layout, "Message", &cache);
    return message ? value_member(reading, exception, message) : value_of(&layout_null);
}

struct value exception_inner(struct reading *reading, struct value exception)
{
    return view_part(reading, exception, STORED_INNER);
}

static bool append(struct reading *reading, struct text_window *window, struct value piece)
{
    struct text text;
    if (piece.layout == &layout_null)
        return true;
    if (piece.layout != &layout_string)
        return reading_fail(reading, value_surprise(piece));
    if (!value_text(reading, piece, &text) ||
        !text_window_put(reading, window, window->length, &text))
        return false;
    window->length += text.length;
    return true;
}

static bool append_between(struct reading *reading, struct text_window *window,
                           const struct literal *before, struct value piece,
                           const struct literal *after)
{
    return append(reading, window, value_of_literal(before)) && append(reading, window, piece) &&
           append(reading, window, value_of_literal(after));
}

static bool message_with_detail(struct reading *reading, struct value exception,
                                struct text_window *window, const struct literal *before,
                                const struct literal *after)
{
    struct value detail = view_part(reading, exception, STORED_DETAIL);
    struct text text;
    return append(reading, window, stored_message(reading, exception)) &&
           value_text(reading, detail, &text) &&
           (text.length == 0 || append_between(reading, window, before, detail, after));
}

static bool argument_message(struct reading *reading, struct value exception,
                             struct text_window *window)
{
    DEFINE_LITERAL(before, u" (Parameter '");
    DEFINE_LITERAL(after, u"')");
    return message_with_detail(reading, exception, window, &before, &after);
}

static bool disposed_message(struct reading *reading, struct value exception,
                             struct text_window *window)
{
    DEFINE_LITERAL(before, u"\nObject name: '");
    DEFINE_LITERAL(after, u"'.");
    return message_with_detail(reading, exception, window, &before, &after);
}

static bool aggregate_message(struct reading *reading, struct value exception,
                              struct text_window *window)
{
    DEFINE_LITERAL(before, u" (");
    DEFINE_LITERAL(after, u")");
    struct run causes;
    if (!append(reading, window, stored_message(reading, exception)) ||
        !run_of_array(reading, view_part(reading, exception, STORED_DETAIL), &causes))
        return false;
    for (uint32_t i = 0; i < MIN_OF(causes.length, MAX_LISTED_CAUSES); i++) {
        struct value cause = value_resolve(reading, run_at(&causes, i));
        if (!cause.layout->is_exception)
            return reading_fail(reading, value_surprise(cause));
        if (!append_between(reading, window, &before, stored_message(reading, cause), &after))
            return false;
    }
    return true;
}

static const struct member summary[] = {
    {"Message", .compute = built_message},
    {"InnerException", .compute = exception_inner},
};

DEFINE_LITERAL(cancelled, u"A task was canceled.");
static const struct member no_field = {.type = &layout_null};
static const struct member *const no_fields[] = {&no_field, &no_field, &no_field};
static const struct member_name summary_names[] = {{"Message", &summary[0]},
                                                   {"InnerException", &summary[1]}};

const struct layout exception_of_cancelled_task = {
    .kind = LAYOUT_OBJECT,
    .name = "System.Threading.Tasks.TaskCanceledException",
    .is_exception = true,
    .member_count = COUNT_OF(summary),
    .members = summary,
    .name_count = COUNT_OF(summary_names),
    .names = summary_names,
    .parts = no_fields,
    .default_message = &cancelled,
};

static bool overrides_message(const struct lineage *lineage)
{
    for (uint32_t i = 0; i < lineage->count && !type_is(lineage->types[i], "System", "Exception");
         i++) {
        const struct type *type = lineage->types[i];
        if (type->module &&
            metadata_find_method(type->module->metadata, type->token, "get_Message"))
            return true;
    }
    return false;
}

static bool is_shown(const struct layout *layout, const char *name)
{
    for (uint32_t i = 0; i < layout->member_count; i++)
        if (strcmp(layout->members[i].name, name) == 0)
            return true;
    return false;
}

/* Beside the summary come the fields of every type but System.Exception, such as ParamName. */
static void show_subclass_fields(const struct view_draft *draft)
{
    struct layout *layout = draft->layout;
    struct arena *memory = &draft->draft->memory;
    uint32_t level = draft->level;
    while (level < draft->lineage->count &&
           !type_is(draft->lineage->types[level], "System", "Exception"))
        level++;
    uint32_t count = draft->lineage->first_field[level];
    struct member *members = arena_allocate(memory, count + COUNT_OF(summary), sizeof *members);
    struct member_name *names = arena_allocate(memory, layout->name_count + count, sizeof *names);
    if (!members || !names)
        return;
    memcpy(members, summary, sizeof summary);
    memcpy(names, layout->names, layout->name_count * sizeof *names);
    members[0].compute = exception_message;
    layout->members = members;
    layout->names = names;
    for (const struct member *field = layout->fields; field < layout->fields + count; field++) {
        names[layout->name_count++] = (struct member_name){field->name, field};
        if (!is_shown(layout, field->name))
            members[layout->member_count++] = *field;
    }
}

static void finish_exception(const struct view_draft *draft)
{
    struct layout *layout = draft->layout;
    layout->is_exception = true;
    show_subclass_fields(draft);
    if (!overrides_message(draft->lineage)) {
        struct writer text = {0};
        writer_format(&text, "Exception of type '%s' was thrown.", layout->name);
        layout->default_message =
            views_literal(draft->draft, arena_take_text(&draft->draft->builder->scratch, &text));
    }
    struct layout *as_text =
        layout->view->text ? arena_allocate(&draft->draft->memory, 1, sizeof *as_text) : NULL;
    if (as_text)
        *as_text = (struct layout){
            .kind = LAYOUT_TEXT, .name = "string", .view = layout->view, .parts = layout->parts};
    layout->element = as_text;
}

#define EXCEPTION_VIEW(its_name, detail, message)                                                  \
    {                                                                                              \
        "System", its_name, LAYOUT_OBJECT,                                                         \
            .parts = {{"_message", FIELD_REFERENCE},                                               \
                      {"_innerException", FIELD_REFERENCE},                                        \
                      {detail, FIELD_REFERENCE}},                                                  \
            .text = (message), VIEW_SUMMARY(summary), .finish = finish_exception                   \
    }

const struct view exception_views[] = {
    EXCEPTION_VIEW("Exception", NULL, NULL),
    EXCEPTION_VIEW("ArgumentException", "_paramName", argument_message),
    EXCEPTION_VIEW("ObjectDisposedException", "_objectName", disposed_message),
    EXCEPTION_VIEW("AggregateException", "_innerExceptions", aggregate_message),
    {0},
};
