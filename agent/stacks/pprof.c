#include "agent/stacks/pprof.h"

#include "agent/render/members.h"
#include "agent/render/times.h"

#define ZLIB_CONST
#include <zlib.h>

/* Field numbers. A message's fields may come in any order, and repeated ones in between others. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING_TABLE = 6,
    PROFILE_TIME_NANOS = 9,
    PROFILE_DURATION_NANOS = 10,
    PROFILE_DEFAULT_SAMPLE_TYPE = 14,

    VALUE_TYPE_TYPE = 1,
    VALUE_TYPE_UNIT = 2,
    SAMPLE_LOCATION_ID = 1,
    SAMPLE_VALUE = 2,
    MAPPING_ID = 1,
    MAPPING_FILENAME = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILENAMES = 8,
    MAPPING_HAS_LINE_NUMBERS = 9,
    LOCATION_ID = 1,
    LOCATION_MAPPING_ID = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION_ID = 1,
    LINE_LINE = 2,
    FUNCTION_ID = 1,
    FUNCTION_NAME = 2,
    FUNCTION_FILENAME = 4,
};

enum {
    WIRE_VARINT = 0,
    WIRE_BYTES = 2,
    SMALL_MESSAGE_BYTES = 128,
    THE_MAPPING = 1,
    GZIP_WINDOW_BITS = 15 + 16,
    DEFAULT_MEMORY_LEVEL = 8,
};

static void put_varint(struct writer *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        writer_u8(out, (uint8_t)(value | 0x80));
    writer_u8(out, (uint8_t)value);
}

static void put_number(struct writer *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

static void put_bytes(struct writer *out, unsigned field, struct reader bytes)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, bytes.left);
    writer_bytes(out, bytes.next, bytes.left);
    out->failed |= bytes.failed;
}

struct field_value {
    unsigned field;
    uint64_t value;
};

/* A message of numbers, whose list ends with field 0. */
static void put_message(struct writer *out, unsigned field, const struct field_value *fields)
{
    uint8_t storage[SMALL_MESSAGE_BYTES];
    struct writer message = writer_fixed(storage, sizeof storage);
    for (; fields->field; fields++)
        put_number(&message, fields->field, fields->value);
    put_bytes(out, field, writer_contents(&message));
}

#define FIELDS(...) ((const struct field_value[]){__VA_ARGS__, {0}})

static uint32_t string_index(struct pprof *pprof, const char *text)
{
    struct reader bytes = reader_of(text, text ? strlen(text) : 0);
    uint32_t count = pprof->strings.count, index = numbering_add(&pprof->strings, bytes);
    if (index == count)
        put_bytes(&pprof->message, PROFILE_STRING_TABLE, bytes);
    return index;
}

/* A function with no system name is not demangled, which would drop what is in angle brackets. */
static uint64_t function_id(struct pprof *pprof, const struct frame *frame)
{
    uint32_t key[2];
    key[0] = string_index(pprof, frame->method);
    key[1] = string_index(pprof, frame->file);
    uint64_t new_id = pprof->functions.count + UINT64_C(1);
    uint64_t id = numbering_add(&pprof->functions, reader_of(key, sizeof key)) + UINT64_C(1);
    if (id == new_id)
        put_message(
            &pprof->message, PROFILE_FUNCTION,
            FIELDS({FUNCTION_ID, id}, {FUNCTION_NAME, key[0]}, {FUNCTION_FILENAME, key[1]}));
    return id;
}

static uint64_t location_id(struct pprof *pprof, const struct frame *frame)
{
    const uint64_t key[] = {function_id(pprof, frame), frame->line};
    uint64_t new_id = pprof->locations.count + UINT64_C(1);
    uint64_t id = numbering_add(&pprof->locations, reader_of(key, sizeof key)) + UINT64_C(1);
    if (id != new_id)
        return id;
    uint8_t storage[SMALL_MESSAGE_BYTES];
    struct writer location = writer_fixed(storage, sizeof storage);
    put_number(&location, LOCATION_ID, id);
    put_number(&location, LOCATION_MAPPING_ID, THE_MAPPING);
    put_message(&location, LOCATION_LINE, FIELDS({LINE_FUNCTION_ID, key[0]}, {LINE_LINE, key[1]}));
    put_bytes(&pprof->message, PROFILE_LOCATION, writer_contents(&location));
    return id;
}

static void put_times(struct writer *out, const json_t *capture)
{
    int64_t started_ns = times_read_rfc3339(member_text(capture, "started"));
    int64_t ended_ns = times_read_rfc3339(member_text(capture, "ended"));
    put_number(out, PROFILE_TIME_NANOS, (uint64_t)MAX_OF(started_ns, 0));
    if (started_ns > 0 && ended_ns > started_ns)
        put_number(out, PROFILE_DURATION_NANOS, (uint64_t)(ended_ns - started_ns));
}

void pprof_begin(struct pprof *pprof, const struct weight *weights, const json_t *capture)
{
    static const char *const units[] = {
        [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes"};
    *pprof = (struct pprof){.weight_count = weights_count(weights)};
    struct writer *out = &pprof->message;
    string_index(pprof, "");
    for (unsigned i = 0; i < pprof->weight_count; i++)
        put_message(out, PROFILE_SAMPLE_TYPE,
                    FIELDS({VALUE_TYPE_TYPE, string_index(pprof, weights[i].type)},
                           {VALUE_TYPE_UNIT, string_index(pprof, units[weights[i].unit])}));
    put_number(out, PROFILE_DEFAULT_SAMPLE_TYPE, string_index(pprof, weights[0].type));
    put_times(out, capture);

    /* It tells the tool to look for no binary. */
    uint32_t name = string_index(pprof, member_text(json_object_get(capture, "process"), "name"));
    put_message(out, PROFILE_MAPPING,
                FIELDS({MAPPING_ID, THE_MAPPING}, {MAPPING_FILENAME, name},
                       {MAPPING_HAS_FUNCTIONS, 1}, {MAPPING_HAS_FILENAMES, 1},
                       {MAPPING_HAS_LINE_NUMBERS, 1}));
}

void pprof_add(struct pprof *pprof, const struct frame *frames, size_t count,
               const uint64_t *amounts)
{
    writer_rewind(&pprof->location_ids, 0);
    for (size_t i = 0; i < count; i++)
        put_varint(&pprof->location_ids, location_id(pprof, &frames[i]));
    struct writer sample = {0};
    put_bytes(&sample, SAMPLE_LOCATION_ID, writer_contents(&pprof->location_ids));
    for (unsigned i = 0; i < pprof->weight_count; i++)
        put_number(&sample, SAMPLE_VALUE, amounts[i]);
    put_bytes(&pprof->message, PROFILE_SAMPLE, writer_contents(&sample));
    writer_free(&sample);
}

static bool write_gzip(struct writer *out, struct reader plain)
{
    z_stream stream = {.next_in = plain.next, .avail_in = (uInt)plain.left};
    if (plain.failed || plain.left > INT32_MAX ||
        deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        return false;
    stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
    stream.next_out = writer_extend(out, stream.avail_out);
    bool written = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;
    if (written)
        writer_rewind(out, out->size - stream.avail_out);
    deflateEnd(&stream);
    return written;
}

bool pprof_finish(struct pprof *pprof, struct writer *out)
{
    bool written = !pprof->strings.failed && !pprof->functions.failed && !pprof->locations.failed &&
                   write_gzip(out, writer_contents(&pprof->message));
    writer_free(&pprof->message);
    writer_free(&pprof->location_ids);
    numbering_free(&pprof->strings);
    numbering_free(&pprof->functions);
    numbering_free(&pprof->locations);
    return written;
}

/* RFC 1952 section 2.2: a file is a series of members, and one may be empty. */
void pprof_write_filler(struct writer *out)
{
    out->failed |= !write_gzip(out, reader_of("", 0));
}
