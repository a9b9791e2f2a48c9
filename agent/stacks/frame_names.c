#include "agent/stacks/frame_names.h"

#include "agent/support/numbering.h"
#include "agent/symbols/elf_symbols.h"
#include "profiler/shared/base/unicode.h"

#include <stdlib.h>

enum {
    MAX_NATIVE_FILES = 512
};

struct frame_names {
    struct recording *recording;
    struct frame_namer *namer;
    bool has_catalog;
    struct numbering native_files; /* struct elf_symbols *, or NULL, by the profiler's id */
    struct writer method, module;
};

struct frame_names *frame_names_create(struct recording *recording)
{
    struct frame_names *names = calloc(1, sizeof *names);
    if (names) {
        names->recording = recording;
        names->native_files.value_bytes = sizeof(struct elf_symbols *);
    }
    return names;
}

static struct elf_symbols **symbols_at(const struct frame_names *names, uint32_t number)
{
    return numbering_value(&names->native_files, number);
}

void frame_names_destroy(struct frame_names *names)
{
    if (!names)
        return;
    for (uint32_t i = 0; i < names->native_files.count; i++)
        elf_symbols_close(*symbols_at(names, i));
    numbering_free(&names->native_files);
    /* Giving the catalog back then frees the modules that the namer had kept. */
    if (names->namer) {
        target_borrow_catalog(names->recording->target);
        frame_namer_close(names->namer);
        target_return_catalog(names->recording->target);
    }
    writer_free(&names->method);
    writer_free(&names->module);
    free(names);
}

/* Valid UTF-8, or NULL for none. */
static const char *clean_text(struct writer *storage, const char *before, const char *text,
                              const char *after)
{
    writer_rewind(storage, 0);
    writer_format(storage, "%s%s%s", before, text, after);
    writer_u8(storage, 0);
    if (storage->failed || !*text)
        return NULL;
    utf8_repair((char *)storage->data);
    return (const char *)storage->data;
}

static struct frame as_spelled(struct frame_names *names, const char *method, const char *module)
{
    method = clean_text(&names->method, "", method, "");
    return (struct frame){.method = method ? method : FRAME_UNKNOWN_METHOD,
                          .module = clean_text(&names->module, "", module, ""),
                          .il_offset = FRAME_NO_OFFSET};
}

static void borrow_catalog(struct frame_names *names)
{
    if (names->has_catalog)
        return;
    struct catalog *catalog = target_borrow_catalog(names->recording->target);
    names->has_catalog = true;
    if (!names->namer)
        names->namer = frame_namer_open(catalog);
}

struct inlined_calls frame_names_between(struct frame_names *names, struct call_place caller,
                                         struct method_ref callee)
{
    borrow_catalog(names);
    return names->namer ? frame_namer_between(names->namer, caller, callee)
                        : (struct inlined_calls){0};
}

static struct frame describe_managed(struct frame_names *names,
                                     const struct frame_definition *definition)
{
    borrow_catalog(names);
    struct frame frame = frame_named(FRAME_UNKNOWN_METHOD);
    if ((names->namer && frame_namer_describe(names->namer, definition->module_id,
                                              definition->token, definition->offset, &frame)) ||
        !*definition->method_name)
        return frame;
    frame = as_spelled(names, definition->method_name, definition->module_name);
    frame.il_offset = definition->offset;
    return frame;
}

static struct elf_symbols *fetch_symbols(const struct frame_names *names,
                                         const struct frame_definition *definition)
{
    struct message message = {.type = MESSAGE_OPEN_NATIVE_FILE, .fd = -1};
    struct elf_symbols *symbols = NULL;
    struct error err;
    writer_u32(&message.payload, definition->module_id);
    if (link_call(names->recording->target->link, &message, &err)) {
        symbols = elf_symbols_open(message.fd, writer_contents(&message.payload), &err);
        if (!symbols)
            recording_warn(names->recording, "%s has no names: %s", definition->module_name,
                           err.detail);
    }
    message_clear(&message);
    return symbols;
}

static const struct elf_symbols *symbols_of(struct frame_names *names,
                                            const struct frame_definition *definition)
{
    struct reader key = reader_of(&definition->module_id, sizeof definition->module_id);
    uint32_t count = names->native_files.count;
    uint32_t number = numbering_add_within(&names->native_files, key, MAX_NATIVE_FILES);
    if (number == count)
        *symbols_at(names, number) = fetch_symbols(names, definition);
    return number == NUMBERING_NONE ? NULL : *symbols_at(names, number);
}

/* With no symbol, a frame is named after its file, as in perf: "[libcoreclr.so]". */
static struct frame describe_native(struct frame_names *names,
                                    const struct frame_definition *definition)
{
    const struct elf_symbols *symbols = symbols_of(names, definition);
    const char *symbol = symbols ? elf_symbols_find(symbols, definition->offset) : NULL;
    struct frame frame = as_spelled(names, symbol ? symbol : "", definition->module_name);
    const char *stand_in =
        symbol ? NULL : clean_text(&names->method, "[", definition->module_name, "]");
    if (stand_in)
        frame.method = stand_in;
    return frame;
}

struct frame frame_names_describe(struct frame_names *names,
                                  const struct frame_definition *definition)
{
    switch (definition->kind) {
    case FRAME_MANAGED:
        return describe_managed(names, definition);
    case FRAME_NATIVE:
        return describe_native(names, definition);
    default:
        return as_spelled(names, definition->method_name, definition->module_name);
    }
}

void frame_names_end_batch(struct frame_names *names)
{
    if (!names->has_catalog)
        return;
    target_return_catalog(names->recording->target);
    names->has_catalog = false;
    for (const char *warning; names->namer && (warning = frame_namer_next_warning(names->namer));)
        recording_warn(names->recording, "%s", warning);
}
