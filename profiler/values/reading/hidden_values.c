#include "profiler/values/reading/hidden_values.h"

#include "profiler/shared/base/spell.h"
#include "profiler/shared/secrets/fingerprints.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/text.h"

enum {
    MAX_PARTS = 16
};

static void note_text(struct reading *reading, struct writer *fingerprints, struct value value)
{
    uint16_t units[FINGERPRINT_MOST_UNITS];
    struct text text;
    if (!value_text(reading, value, &text))
        return;
    uint32_t count = MIN_OF(text.length, COUNT_OF(units));
    if (text_copy(reading, &text, 0, count, units))
        fingerprints_add(fingerprints, reader_of(units, count * sizeof *units), true,
                         count < text.length);
}

static void note_scalar(struct reading *reading, struct writer *fingerprints, struct value value)
{
    char storage[SPELL_MAX_BYTES];
    struct writer text = writer_fixed(storage, sizeof storage);
    struct scalar scalar;
    if (!value_scalar(reading, value, &scalar))
        return;
    if (value.layout->kind == LAYOUT_GUID)
        spell_guid(&text, scalar.guid);
    else if (value.layout->is_signed)
        spell_signed(&text, (int64_t)scalar.bits);
    else
        spell_unsigned(&text, scalar.bits, 1);
    fingerprints_add(fingerprints, writer_contents(&text), false, false);
}

static void note_single(struct reading *reading, struct writer *fingerprints, struct value value)
{
    enum layout_kind kind = value.layout->kind;
    if (kind == LAYOUT_TEXT || kind == LAYOUT_NUMBER)
        note_text(reading, fingerprints, value);
    else if (kind == LAYOUT_INTEGER || kind == LAYOUT_GUID)
        note_scalar(reading, fingerprints, value);
}

static void note_items(struct reading *reading, struct writer *fingerprints, struct value value)
{
    struct items items;
    struct value key, item;
    bool has_items = value_items(reading, value, &items);
    for (int i = 0; has_items && i < MAX_PARTS && items.next(reading, &items, &key, &item); i++)
        note_single(reading, fingerprints, item);
}

/* A part that is itself a secret comes back here, and is not taken apart in turn. */
void hidden_values_note(struct reading *reading, struct value value)
{
    const struct layout *layout = value.layout, *failure = reading->failure;
    struct writer *fingerprints = reading->fingerprints;
    note_single(reading, fingerprints, value);
    if (!reading->is_inside_secret) {
        reading->is_inside_secret = true;
        if ((layout->kind == LAYOUT_LIST && !layout->is_bytes) || layout->kind == LAYOUT_MAP)
            note_items(reading, fingerprints, value);
        for (uint32_t i = 0;
             layout->kind == LAYOUT_OBJECT && i < MIN_OF(layout->member_count, MAX_PARTS); i++)
            note_single(reading, fingerprints, value_member(reading, value, &layout->members[i]));
        reading->is_inside_secret = false;
    }
    reading->failure = failure;
}
