#include "agent/kinds/arguments/call_request.h"

#include "agent/conditions/conditions.h"
#include "profiler/shared/wire/bytecode.h"

#include <stdlib.h>

enum {
    MAX_PATTERNS = 10000,
    MAX_METHODS = 10000,
    MAX_EVENTS = 10000000,
};

static const char *const engines[] = {[ENGINE_REJIT] = "rejit", [ENGINE_ELT] = "elt", NULL};

const struct field call_method_fields[] = {
    {"methods", FIELD_TEXTS, .required = true, .most = MAX_PATTERNS,
     .example = "\"Checkout.Total\"",
     .about = "A pattern, `[Assembly!]Namespace.Type.Method[(types)]` with `*` for any text, or a "
              "list of them.",
     .label = "Methods", .input = "methods", .placeholder = "Type part of a name",
     .hint = "Or a pattern such as Checkout.* or Checkout.cs:42, or a line of a stack trace. One "
             "to a line.",
     .is_main = true},
    {"when", FIELD_TEXT, .most = CALL_MAX_CONDITION_CHARS, .example = "\"order.Total > 100\"",
     .about = "A C#-like condition, judged inside the app before any limit.", .label = "Only when",
     .input = "code", .placeholder = "always",
     .hint =
         "As in C#: order.Tenant == \"acme\", $return < 0, $duration > 250ms, $exception != null",
     .is_main = true},
    {"engine", FIELD_CHOICE, .choices = engines,
     .about = "`elt` uses the runtime's Enter, Leave and Tailcall hooks, and needs start-up mode.",
     .label = "Engine"},
    {0},
};

const struct field call_event_fields[] = {
    {"max_events", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_EVENTS,
     .about = "How many calls to record.", .label = "Calls to record", .is_main = true},
    {"select", FIELD_TEXTS, .most = BYTECODE_MAX_PATHS, .example = "[\"order.Id\", \"$return\"]",
     .about = "Paths, as in a condition, to record in place of the arguments and the result.",
     .label = "Record only these paths", .placeholder = "order.Id"},
    {"max_per_second", FIELD_NUMBER, .fallback = 1000, .least = 1, .most = MAX_EVENTS,
     .about = "Further matches in a second are only counted.", .label = "Calls a second"},
    {"keep_counting", FIELD_FLAG, .fallback = false,
     .about = "After `max_events`, go on counting and timing calls until `duration`.",
     .label = "Keep counting after the last call"},
    {0},
};

const struct field line_event_fields[] = {
    {"max_events", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_EVENTS,
     .about = "How many passes to record.", .label = "Passes to record", .is_main = true},
    {"select", FIELD_TEXTS, .most = BYTECODE_MAX_PATHS, .example = "[\"order.Id\", \"total\"]",
     .about = "Paths, as in a condition, to record in place of the arguments and the locals.",
     .label = "Record only these paths", .placeholder = "order.Id"},
    {"max_per_second", FIELD_NUMBER, .fallback = 1000, .least = 1, .most = MAX_EVENTS,
     .about = "Further matches in a second are only counted.", .label = "Passes a second"},
    {"keep_counting", FIELD_FLAG, .fallback = false,
     .about = "After `max_events`, go on counting passes until `duration`.",
     .label = "Keep counting after the last pass"},
    {0},
};

const struct field call_request_fields[] = {
    {"max_methods", FIELD_NUMBER, .fallback = 100, .least = 1, .most = MAX_METHODS,
     .about = "A request that matches more methods is refused.", .label = "Methods at most"},
    {"max_overhead", FIELD_SHARE, .fallback = OVERHEAD_WHOLE / 10, .most = OVERHEAD_WHOLE,
     .example = "0.25",
     .about = "The share of the app's CPU time that the probes may take. 1 is no limit.",
     .label = "Share of the app’s CPU at most"},
    VALUE_LIMIT_FIELDS,
    {"this", FIELD_FLAG, .fallback = false, .about = "Also record the receiver.",
     .label = "Record this"},
    {"stack", FIELD_FLAG, .fallback = false, .about = "Also record the callers.",
     .label = "Record the callers"},
    {"pending", FIELD_FLAG,
     .about = "It may match nothing yet: methods are added as their assemblies load.",
     .label = "Wait for assemblies that load later"},
    {0},
};

/* The result points into `paths`. */
static struct conditions_source source_of(const json_t *values,
                                          const char *paths[BYTECODE_MAX_PATHS])
{
    return (struct conditions_source){fields_text(values, "when"), paths,
                                      fields_texts(values, "select", paths, BYTECODE_MAX_PATHS),
                                      .engine = (enum engine)fields_number(values, "engine")};
}

bool call_request_check(const json_t *values, struct error *err)
{
    const char *paths[BYTECODE_MAX_PATHS];
    struct conditions_source source = source_of(values, paths);
    return conditions_check_syntax(&source, err);
}

void call_request_define_selection(const json_t *values, struct recording *recording)
{
    const char *paths[BYTECODE_MAX_PATHS];
    struct conditions_source source = source_of(values, paths);
    struct writer body = {0};
    for (size_t i = 0; i < source.select_count; i++)
        writer_string(&body, paths[i]);
    recording_define(recording, DEFINITION_SELECTION, 0, writer_contents(&body));
    writer_free(&body);
}

bool call_request_find_methods(struct catalog *catalog, const json_t *values,
                               struct pending_search *search, struct selected_methods *selected,
                               struct error *err)
{
    const char **patterns = calloc(MAX_PATTERNS, sizeof *patterns);
    if (!patterns)
        return error_out_of_memory(err);
    size_t count = fields_texts(values, "methods", patterns, MAX_PATTERNS);
    size_t most = (size_t)fields_number(values, "max_methods");
    bool found = search ? select_new_methods(catalog, patterns, search, most, selected, err)
                        : select_methods(catalog, patterns, count, most, selected, err);
    free(patterns);
    return found;
}

static struct arguments_request settings_of(const json_t *values)
{
    return (struct arguments_request){.engine = (uint8_t)fields_number(values, "engine"),
                                      .max_events = (uint32_t)fields_number(values, "max_events"),
                                      .max_per_second =
                                          (uint32_t)fields_number(values, "max_per_second"),
                                      .limits = {.depth = (uint32_t)fields_number(values, "depth"),
                                                 .items = (uint32_t)fields_number(values, "items"),
                                                 .chars = (uint32_t)fields_number(values, "chars")},
                                      .with_this = fields_number(values, "this"),
                                      .with_stack = fields_number(values, "stack"),
                                      .keep_counting = fields_number(values, "keep_counting")};
}

bool call_request_write(const json_t *values, struct recording *recording, struct catalog *catalog,
                        const struct call_targets *targets, struct writer *request,
                        struct error *err)
{
    struct conditions_code code = {0};
    const char *paths[BYTECODE_MAX_PATHS];
    struct conditions_source source = source_of(values, paths);
    source.lines = targets->lines;
    bool is_written = conditions_compile(catalog, &source, targets->all, targets->chosen_count,
                                         recording->target->redaction, &code, err) &&
                      tally_open(&recording->tally, (uint32_t)targets->count, err);
    if (is_written) {
        struct arguments_request settings = settings_of(values);
        settings.methods = reader_of(targets->all, targets->count * sizeof *targets->all);
        settings.condition = writer_contents(&code.condition);
        settings.selection = writer_contents(&code.selection);
        arguments_request_write(request, &settings);
        recording->recompiled += targets->count;
        recording_warn_all(recording, writer_contents(&code.warnings));
    }
    conditions_code_free(&code);
    return is_written;
}
