/* The profiler's items of a census, made into a report; and the stored events of the heap's kinds.
 */
#include "agent/kinds/heap/heap_paths.h"
#include "agent/kinds/heap/task_event.h"
#include "agent/kinds/heap/value_event.h"
#include "profiler/shared/wire/records.h"
#include "profiler/shared/wire/values.h"
#include "tests/fuzz/fuzz.h"

static bool run_census(struct reader input)
{
    struct heap_paths paths = {0};
    bool accepted = heap_paths_take(&paths, input);
    for (uint32_t i = 0; accepted && i < paths.shares.count; i++) {
        const struct heap_share *share = numbering_value(&paths.shares, i);
        json_t *path = heap_paths_json(&paths, share->step);
        fuzz_require(share->type == NUMBERING_NONE || json_array_size(path) > 0);
        json_decref(path);
    }
    heap_paths_free(&paths);
    return accepted;
}

static void seed_census(struct writer *corpus)
{
    static const char *const steps[][2] = {
        {"static Shop.Cache.Entries", "System.Collections.Generic.List<Shop.Order>"},
        {"_items", "Shop.Order[]"},
        {"", "Shop.Order"},
        {"<Name>k__BackingField", "string"}};
    struct writer seed = {0};
    for (uint32_t i = 0; i < COUNT_OF(steps); i++) {
        writer_u8(&seed, HEAP_TYPE);
        writer_u64(&seed, 1);
        writer_u64(&seed, 24);
        writer_string(&seed, steps[i][1]);
        writer_u8(&seed, HEAP_NAME);
        writer_string(&seed, steps[i][0]);
        writer_u8(&seed, HEAP_PATH);
        writer_bytes(&seed, &(struct heap_path){i - 1, i, i, .count = 1, .bytes = 24},
                     sizeof(struct heap_path));
    }
    fuzz_add_seed(corpus, &seed);
}

const struct fuzz_target fuzz_census = {"census", run_census, seed_census};

static bool run_held(struct reader input)
{
    event_writer *write = reader_u8(&input) % 2 ? task_event_write : value_event_write;
    struct definitions definitions = {.types = type_table_create()};
    const struct stored_event event = {.seq = 1, .body = input, .definitions = &definitions};
    struct writer out = {0};
    bool accepted = write(&out, &event, FORMAT_JSON);
    if (accepted) {
        json_t *json = json_loadb((const char *)out.data, out.size,
                                  JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        fuzz_require(json_is_object(json));
        json_decref(json);
        writer_rewind(&out, 0);
        fuzz_require(write(&out, &event, FORMAT_TEXT));
        fuzz_require(fuzz_is_utf8(writer_contents(&out)) && !memchr(out.data, '\033', out.size));
    }
    definitions_free(&definitions);
    writer_free(&out);
    return accepted;
}

static void write_text_part(struct writer *out, enum part_role role)
{
    size_t part = part_begin(out, role, 0);
    writer_u8(out, VALUE_TEXT);
    writer_string(out, "a\033\"b");
    writer_block_end(out, part);
}

static void seed_held(struct writer *corpus)
{
    struct writer object = {0}, task = {0};
    writer_u8(&object, 0);
    writer_u64(&object, 1);
    writer_string(&object, "{\"type\":\"Order\\u001b\",\"path\":[\"static A.b\",\"B.c\"]}");
    write_text_part(&object, PART_SELECTED);
    fuzz_add_seed(corpus, &object);
    writer_u8(&task, 1);
    writer_u64(&task, 1);
    writer_block(&task, reader_of(&(uint32_t){7}, sizeof(uint32_t)));
    size_t frame = writer_block_begin(&task);
    write_text_part(&task, PART_THIS);
    writer_block_end(&task, frame);
    fuzz_add_seed(corpus, &task);
}

const struct fuzz_target fuzz_held = {"held", run_held, seed_held};
