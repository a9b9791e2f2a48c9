#include "agent/kinds/trace/traced_methods.h"

#include "agent/methods/source_lines.h"
#include "agent/stacks/frame_forms.h"
#include "agent/symbols/pdb.h"

enum {
    MAX_LEVELS = 100,
    MAX_INCLUDE_PATTERNS = 1000,
};

const struct field traced_methods_fields[] = {
    {"callees", FIELD_NUMBER, .fallback = 2, .most = MAX_LEVELS,
     .about = "Levels to follow in the app's own code.", .label = "Levels of callees",
     .is_main = true},
    {"include", FIELD_TEXTS, .most = MAX_INCLUDE_PATTERNS, .example = "[\"Repository.*\"]",
     .about = "Patterns for more methods to time, wherever below a root they run.",
     .label = "Also follow into", .placeholder = "Npgsql.*"},
    {0},
};

static bool find_included(struct catalog *catalog, const json_t *values, bool is_pending,
                          struct selected_methods *included, struct error *err)
{
    const char *patterns[MAX_INCLUDE_PATTERNS];
    size_t count = fields_texts(values, "include", patterns, MAX_INCLUDE_PATTERNS);
    if (count == 0)
        return true;
    struct pending_search search = {0};
    bool is_found =
        is_pending ? pending_search_open(&search, count, err) &&
                         (select_new_methods(catalog, patterns, &search, SIZE_MAX, included, err) ||
                          pending_search_found_nothing(err))
                   : select_methods(catalog, patterns, count, SIZE_MAX, included, err);
    for (size_t i = 0; i < search.count; i++)
        if (!search.patterns[i].is_matched)
            writer_format(&included->warnings,
                          "Nothing that was loaded matched %.200s of `include`.%c", patterns[i], 0);
    pending_search_free(&search);
    return is_found || error_wrap(err, "include");
}

/* A node stands for a whole method, so it has the line of its first statement. */
static void describe(struct frame_namer *namer, struct catalog *catalog, struct method_ref method,
                     struct writer *out)
{
    struct frame frame;
    if (frame_namer_describe(namer, method.module_id, method.token, FRAME_NO_OFFSET, &frame) &&
        frame.file) {
        struct catalog_module *module = catalog_find(catalog, method.module_id);
        struct error ignored;
        const struct pdb *pdb = catalog_pdb(catalog, module, &ignored);
        struct sequence_point first;
        if (pdb &&
            source_lines_first(pdb, catalog_metadata(catalog, module, NULL), method.token, &first))
            frame.line = first.line;
    }
    frame_encode(out, &frame);
}

static bool name_frames(struct traced_methods *methods, struct catalog *catalog,
                        struct recording *recording)
{
    struct frame_namer *namer = frame_namer_open(catalog);
    bool named = namer;
    methods->frames.value_bytes = sizeof(struct writer);
    for (uint32_t i = 0; named && i < methods->found.count; i++) {
        named = numbering_add(&methods->frames, reader_of(&i, sizeof i)) == i;
        if (named)
            describe(namer, catalog, methods->found.methods[i],
                     numbering_value(&methods->frames, i));
    }
    for (const char *warning; named && (warning = frame_namer_next_warning(namer));)
        recording_warn(recording, "%s", warning);
    frame_namer_close(namer);
    return named;
}

bool traced_methods_find(struct traced_methods *methods, const json_t *values,
                         const struct selected_methods *roots, struct catalog *catalog,
                         struct recording *recording, struct error *err)
{
    struct selected_methods included = {0};
    struct callees *found = &methods->found;
    methods->root_count = (uint32_t)roots->count;
    bool done = find_included(catalog, values, recording->part.search != NULL, &included, err) &&
                callees_find(catalog, roots, &included, (unsigned)fields_number(values, "callees"),
                             found, err) &&
                probed_methods_fill(&methods->callees, catalog, found->methods + roots->count,
                                    found->count - roots->count, err) &&
                (name_frames(methods, catalog, recording) || error_out_of_memory(err));
    recording_warn_all(recording, writer_contents(&included.warnings));
    if (found->left_out_count > 0)
        recording_warn(
            recording,
            "Only the nearest %d callees are followed. The time of %zu more, and of what they "
            "call, counts as their callers' own; trace a root that is further down.",
            CALLEES_MAX, found->left_out_count);
    selected_methods_free(&included);
    return done;
}

void traced_methods_free(struct traced_methods *methods)
{
    for (uint32_t i = 0; i < methods->frames.count; i++)
        writer_free(numbering_value(&methods->frames, i));
    numbering_free(&methods->frames);
    probed_methods_free(&methods->callees);
    callees_free(&methods->found);
}

struct reader traced_methods_frame(const struct traced_methods *methods, uint32_t index)
{
    return writer_contents(numbering_value(&methods->frames, index));
}
