#include "profiler/values/views/exception_views.h"

#include "profiler/shared/image/getters.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/properties.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/views/views.h"

enum {
    STORED_MESSAGE,
    STORED_INNER,
    STORED_DETAIL, /* what a subclass's Message adds, unless it is null */
    STORED_OTHER,  /* likewise, but we cannot spell it */
    MAX_LISTED_CAUSES = 32,
    MAX_CAUSE_DEPTH = 4,
};

static struct value stored_message(struct reading *reading, struct value exception)
{
    struct value message = view_part(reading, exception, STORED_MESSAGE);
    if (message.layout != &layout_null)
        return message;
    return exception.layout->text ? value_of_literal(exception.layout->text)
                                  : value_of(&layout_computed);
}

static bool has_part(struct reading *reading, struct value exception, int part)
{
    return exception.layout->parts[part] &&
           view_part(reading, exception, part).layout != &layout_null;
}

/* A layout's element presents the same object as its whole message, and the element's own element
 * as a message of which only the start is known. */
static struct value as_message(struct reading *reading, struct value exception, bool is_partial)
{
    const struct layout *whole = exception.layout->element;
    struct value stored = stored_message(reading, exception);
    if (value_is_absent(stored) || (!is_partial && !has_part(reading, exception, STORED_DETAIL)))
        return stored;
    return (struct value){is_partial ? whole->element : whole, exception.address,
                          exception.trusted};
}

/* What the Message of the view's class gives. */
static struct value built_message(struct reading *reading, struct value exception)
{
    return as_message(reading, exception, has_part(reading, exception, STORED_OTHER));
}

static struct value partial_message(struct reading *reading, struct value exception)
{
    return as_message(reading, exception, true);
}

/* A property that only hides Message is not the exception's. */
struct value exception_message(struct reading *reading, struct value exception)
{
    static struct member_query query = {"Message", .declarer_name = "System.Exception"};
    const struct member *member = layout_member(exception.layout, &query);
    struct value message =
        member ? value_member(reading, exception, member) : built_message(reading, exception);
    return message.layout == &layout_computed ? partial_message(reading, exception) : message;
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
    if (piece.layout->kind != LAYOUT_TEXT)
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

static bool append_detail(struct reading *reading, struct value exception,
                          struct text_window *window, const struct literal *before,
                          const struct literal *after)
{
    struct value detail = view_part(reading, exception, STORED_DETAIL);
    struct text text;
    return detail.layout == &layout_null ||
           (value_text(reading, detail, &text) &&
            (text.length == 0 || append_between(reading, window, before, detail, after)));
}

static bool append_start(struct reading *reading, struct value exception,
                         struct text_window *window)
{
    return append(reading, window, stored_message(reading, exception));
}

static bool append_end(struct value exception, struct text_window *window)
{
    return text_window_add_ascii(window,
                                 exception.layout->is_partial ? EXCEPTION_PARTIAL_MARK : "");
}

static bool plain_message(struct reading *reading, struct value exception,
                          struct text_window *window)
{
    return append_start(reading, exception, window) && append_end(exception, window);
}

static bool argument_message(struct reading *reading, struct value exception,
                             struct text_window *window)
{
    DEFINE_LITERAL(before, u" (Parameter '");
    DEFINE_LITERAL(after, u"')");
    return append_start(reading, exception, window) &&
           append_detail(reading, exception, window, &before, &after) &&
           append_end(exception, window);
}

static bool disposed_message(struct reading *reading, struct value exception,
                             struct text_window *window)
{
    DEFINE_LITERAL(before, u"\nObject name: '");
    DEFINE_LITERAL(after, u"'.");
    return append_start(reading, exception, window) &&
           append_detail(reading, exception, window, &before, &after) &&
           append_end(exception, window);
}

static bool append_cause(struct reading *reading, struct value cause, struct text_window *window)
{
    DEFINE_LITERAL(before, u" (");
    DEFINE_LITERAL(after, u")");
    if (!cause.layout->is_exception)
        return reading_fail(reading, value_surprise(cause));
    if (reading->getter_depth >= MAX_CAUSE_DEPTH)
        return reading_fail(reading, &layout_too_costly);
    reading->getter_depth++;
    bool appended =
        append_between(reading, window, &before, exception_message(reading, cause), &after);
    reading->getter_depth--;
    return appended;
}

static bool aggregate_message(struct reading *reading, struct value exception,
                              struct text_window *window)
{
    struct run causes;
    if (!append_start(reading, exception, window) ||
        !run_of_array(reading, view_part(reading, exception, STORED_DETAIL), &causes))
        return false;
    for (uint32_t i = 0; i < MIN_OF(causes.length, MAX_LISTED_CAUSES); i++)
        if (!reading_step(reading) ||
            !append_cause(reading, value_resolve(reading, run_at(&causes, i)), window))
            return false;
    return causes.length > MAX_LISTED_CAUSES ? text_window_add_ascii(window, " <more follow>")
                                             : append_end(exception, window);
}

static const struct member summary[] = {
    {"Message", .compute = built_message},
    {"InnerException", .compute = exception_inner},
};

DEFINE_LITERAL(cancelled, u"A task was canceled.");
static const struct member no_field = {.type = &layout_null};
static const struct member *const no_fields[VIEW_MAX_PARTS] = {&no_field, &no_field};
static const struct member_name summary_names[] = {{"Message", .member = &summary[0]},
                                                   {"InnerException", .member = &summary[1]}};

const struct layout exception_of_cancelled_task = {
    .kind = LAYOUT_OBJECT,
    .name = "System.Threading.Tasks.TaskCanceledException",
    .is_exception = true,
    .member_count = COUNT_OF(summary),
    .members = summary,
    .name_count = COUNT_OF(summary_names),
    .names = summary_names,
    .parts = no_fields,
    .text = &cancelled,
};

/* Overrides at the view's level or below it are the view's to know. One above it is followed if it
 * can be. System.Exception's own is what base.Message means there. */
static void rename_messages(const struct view_draft *draft, uint32_t base_level)
{
    static const struct member partial = {"Message", .compute = partial_message},
                               stored = {"Message", .compute = stored_message};
    struct member_name *names = (struct member_name *)draft->layout->names;
    for (struct member_name *entry = names; entry < names + draft->layout->name_count; entry++) {
        if (strcmp(entry->name, "Message") != 0 || !entry->is_virtual || entry->interface)
            continue;
        if (entry->level == base_level)
            entry->member = &stored;
        else if (entry->level >= draft->level)
            entry->member = &summary[0];
        else if (entry->member == &member_computed && entry->overrides)
            entry->member = &partial;
    }
}

/* Beside the summary come the fields of every type but System.Exception, such as ParamName. */
static void finish_exception(const struct view_draft *draft)
{
    struct layout *layout = draft->layout;
    uint32_t base_level = draft->level;
    while (base_level + 1 < draft->lineage->count &&
           !type_is(draft->lineage->types[base_level], "System", "Exception"))
        base_level++;
    layout->is_exception = true;
    view_show_fields(draft, base_level);
    if (draft->draft->memory.failed)
        return;
    ((struct member *)layout->members)[0].compute = exception_message;
    rename_messages(draft, base_level);

    /* The others make up their own, and the runtime spells a generic type's name differently. */
    if (draft->level == base_level && !strchr(layout->name, '<')) {
        struct writer text = {0};
        const struct type *type = draft->lineage->types[0];
        writer_text(&text, "Exception of type '");
        if (type->module)
            getter_write_declarer(&text, type->module->metadata, type->token);
        else
            writer_text(&text, layout->name);
        writer_text(&text, "' was thrown.");
        layout->text =
            view_literal(draft->draft, arena_take_text(&draft->draft->builder->scratch, &text));
    }
    struct layout as_text = {.kind = LAYOUT_TEXT, .name = "string", .text = layout->text};
    struct layout as_start = as_text;
    as_start.is_partial = true;
    as_text.element = view_second_layout(draft, as_start);
    layout->element = view_second_layout(draft, as_text);
}

#define EXCEPTION_VIEW(its_namespace, its_name, detail, other, message)                            \
    {                                                                                              \
        its_namespace, its_name, LAYOUT_OBJECT,                                                    \
            .parts = {{"_message", FIELD_REFERENCE},                                               \
                      {"_innerException", FIELD_REFERENCE},                                        \
                      {detail, FIELD_REFERENCE},                                                   \
                      {other, FIELD_REFERENCE}},                                                   \
            .text = (message), VIEW_SUMMARY(summary), .finish = finish_exception                   \
    }

/* Its Message is the stored one, unless the field `other` is set. */
#define PLAIN_VIEW(its_namespace, its_name, other)                                                 \
    EXCEPTION_VIEW(its_namespace, its_name, NULL, other, plain_message)

const struct view exception_views[] = {
    PLAIN_VIEW("System", "Exception", NULL),
    EXCEPTION_VIEW("System", "ArgumentException", "_paramName", NULL, argument_message),
    EXCEPTION_VIEW("System", "ArgumentOutOfRangeException", "_paramName", "_actualValue",
                   argument_message),
    EXCEPTION_VIEW("System", "ObjectDisposedException", "_objectName", NULL, disposed_message),
    EXCEPTION_VIEW("System", "AggregateException", "_innerExceptions", NULL, aggregate_message),
    PLAIN_VIEW("System", "BadImageFormatException", NULL),
    PLAIN_VIEW("System", "TypeLoadException", NULL),
    PLAIN_VIEW("System", "MissingMemberException", "ClassName"),
    PLAIN_VIEW("System", "MissingMethodException", "ClassName"),
    PLAIN_VIEW("System", "MissingFieldException", "ClassName"),
    PLAIN_VIEW("System.IO", "FileNotFoundException", NULL),
    PLAIN_VIEW("System.IO", "FileLoadException", NULL),
    {0},
};
