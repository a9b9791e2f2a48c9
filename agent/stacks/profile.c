#include "agent/stacks/profile.h"

#include "agent/render/text.h"
#include "agent/stacks/pprof.h"
#include "profiler/shared/base/spell.h"

#include <stdlib.h>

struct profile {
    enum output_format format;
    const struct weight *weights;
    struct pprof pprof;
    struct numbering folded; /* the amount, by the line's text */
    struct writer line;
};

struct profile *profile_begin(enum output_format format, const struct weight *weights,
                              const json_t *capture)
{
    struct profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;
    profile->format = format;
    profile->weights = weights;
    profile->folded.value_bytes = sizeof(uint64_t);
    if (format == FORMAT_PPROF)
        pprof_begin(&profile->pprof, weights, capture);
    return profile;
}

const struct weight *profile_weights(const struct profile *profile)
{
    return profile->weights;
}

/* A semicolon parts the frames, and the format has no way to escape one. */
static void write_folded_name(struct writer *line, const char *name)
{
    size_t start = line->size;
    text_write_escaped(line, name);
    for (size_t i = start; i < line->size; i++)
        if (line->data[i] == ';')
            line->data[i] = ':';
}

static void add_folded(struct profile *profile, const struct frame *frames, size_t count,
                       uint64_t amount)
{
    writer_rewind(&profile->line, 0);
    while (count-- > 0) {
        write_folded_name(&profile->line, frames[count].method);
        writer_u8(&profile->line, count > 0 ? ';' : ' ');
    }
    uint32_t number = numbering_add(&profile->folded, writer_contents(&profile->line));
    if (number != NUMBERING_NONE)
        *(uint64_t *)numbering_value(&profile->folded, number) += amount;
}

void profile_add(struct profile *profile, const struct frame *frames, size_t count,
                 const uint64_t *amounts)
{
    if (count == 0)
        return;
    if (profile->format == FORMAT_PPROF)
        pprof_add(&profile->pprof, frames, count, amounts);
    else if (amounts[0] > 0)
        add_folded(profile, frames, count, amounts[0]);
}

static bool write_folded(const struct numbering *lines, struct writer *out)
{
    for (uint32_t i = 0; i < lines->count; i++) {
        struct reader text = numbering_key(lines, i);
        writer_bytes(out, text.next, text.left);
        spell_unsigned(out, *(const uint64_t *)numbering_value(lines, i), 1);
        writer_u8(out, '\n');
    }
    return !lines->failed && !out->failed;
}

void profile_finish(struct profile *profile, struct writer *out)
{
    if (!profile)
        return;
    bool written = profile->format == FORMAT_PPROF ? pprof_finish(&profile->pprof, out)
                                                   : write_folded(&profile->folded, out);
    numbering_free(&profile->folded);
    writer_free(&profile->line);
    free(profile);
    out->failed |= !written;
}
