#include "profiler/shared/wire/features.h"

const char *const feature_names[FEATURE_COUNT] = {"rejit", "elt", "gc", "exceptions"};
const char *const heap_part_names[HEAP_PART_COUNT] = {"gen0", "gen1", "gen2",
                                                      "loh",  "poh",  "non_gc"};

void feature_state_write(struct writer *out, const struct feature_state *state)
{
    size_t block = writer_block_begin(out);
    writer_u8(out, state->setting);
    writer_u8(out, state->enabled);
    writer_string(out, state->obstacle);
    writer_block(out, state->used_by);
    writer_block_end(out, block);
}

bool feature_state_read(struct reader *in, struct feature_state *state)
{
    struct reader block = reader_block(in);
    state->setting = reader_u8(&block);
    state->enabled = reader_u8(&block) != 0;
    state->obstacle = reader_string(&block);
    state->used_by = reader_block(&block);
    return !block.failed && state->setting < SETTING_UNCHANGED;
}
