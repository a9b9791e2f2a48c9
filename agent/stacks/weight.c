#include "agent/stacks/weight.h"

#include "agent/render/text.h"

enum {
    AMOUNT_COLUMNS = 10
};

void weight_write_text(struct writer *out, enum weight_unit unit, uint64_t amount)
{
    if (unit == UNIT_NANOSECONDS)
        text_write_duration(out, (int64_t)amount);
    else if (unit == UNIT_BYTES)
        text_write_size(out, amount);
    else
        text_write_count(out, amount);
}

void weight_write_share(struct writer *out, enum weight_unit unit, uint64_t amount, uint64_t total)
{
    char storage[32];
    struct writer text = writer_fixed(storage, sizeof storage);
    weight_write_text(&text, unit, amount);
    int padding = AMOUNT_COLUMNS - (int)MIN_OF(text_width(writer_contents(&text)), AMOUNT_COLUMNS);
    writer_format(out, "%6.1f%% %*s%s  ", 100.0 * (double)amount / (double)total, padding, "",
                  writer_as_text(&text));
}
