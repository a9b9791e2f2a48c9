#include "agent/sources/eventpipe/nettrace.h"

#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/unicode.h"

#include <math.h>

static const char preamble[32] = "Nettrace\x14\0\0\0!FastSerialization.1";

enum {
    TAG_NULL = 1,
    TAG_BEGIN = 5,
    TAG_END = 6,
    TRACE_VERSION = 4,
    BLOCK_VERSION = 2,
    TRACE_BYTES = 48,
    GUID_BYTES = 16,
    MAX_TYPE_NAME_BYTES = 64,
    MAX_BLOCK_BYTES = 1 << 20, /* the runtime's have 100 kB */
    MAX_METADATA_BYTES = 4096,
    MAX_TYPES = 256,
    MAX_NESTING = 8,
};

/* Which parts a compressed header has. The others are those of the event before it. */
enum {
    HAS_TYPE = 1,
    HAS_SEQUENCE = 2,
    HAS_THREAD = 4,
    HAS_STACK = 8,
    HAS_ACTIVITY = 16,
    HAS_RELATED_ACTIVITY = 32,
    HAS_SIZE = 128,
};

/* System.TypeCode. */
enum {
    CODE_OBJECT = 1,
    CODE_INT32 = 9,
    CODE_INT64 = 11,
    CODE_SINGLE = 13,
    CODE_DOUBLE = 14,
    CODE_DATE_TIME = 16,
    CODE_STRING = 18,
};

/* By type code; 0 for those of no fixed size. A Boolean takes four bytes. */
static const uint8_t value_bytes[] = {0, 0, 0, 4, 2, 1, 1, 2, 2, 4, 4, 8, 8, 4, 8, 16, 8, 16};

/* A type of event is a writer with these strings: its provider, its name, and then each field's
 * name after a u32 type code. Nested fields are flattened, as they are in a payload. */
static struct writer *type_at(const struct nettrace *trace, uint32_t number)
{
    return numbering_value(&trace->types, number);
}

void nettrace_free(struct nettrace *trace)
{
    for (uint32_t i = 0; i < trace->types.count; i++)
        writer_free(type_at(trace, i));
    numbering_free(&trace->types);
    writer_free(&trace->unread);
}

static uint64_t read_varint(struct reader *in)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = reader_u8(in);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

/* UTF-16 up to a zero, which is consumed too. */
static struct reader read_units(struct reader *in)
{
    struct reader units = *in;
    while (reader_u16(in) != 0)
        continue;
    units.left = in->failed ? 0 : units.left - in->left - sizeof(uint16_t);
    return units;
}

static void copy_string(struct writer *out, struct reader *in)
{
    struct reader units = read_units(in);
    utf8_from_utf16(out, units.next, units.left / 2);
    writer_u8(out, 0);
}

static void copy_fields(struct writer *out, struct reader *in, int depth)
{
    in->failed |= depth > MAX_NESTING;
    for (uint32_t left = reader_u32(in); left > 0 && !in->failed; left--) {
        uint32_t code = reader_u32(in);
        if (code == CODE_OBJECT) {
            copy_fields(out, in, depth + 1);
            read_units(in);
        } else {
            writer_u32(out, code);
            copy_string(out, in);
        }
    }
}

static bool define_type(struct nettrace *trace, struct reader metadata)
{
    uint32_t id = reader_u32(&metadata);
    trace->types.value_bytes = sizeof(struct writer);
    uint32_t number = numbering_add_within(&trace->types, reader_of(&id, sizeof id), MAX_TYPES);
    if (number == NUMBERING_NONE || metadata.left > MAX_METADATA_BYTES)
        return false;
    struct writer *type = type_at(trace, number);
    writer_rewind(type, 0);
    copy_string(type, &metadata);
    reader_u32(&metadata); /* the event's number */
    copy_string(type, &metadata);
    reader_bytes(&metadata, 16); /* keywords, version and level */
    copy_fields(type, &metadata, 0);
    return !metadata.failed && !type->failed;
}

struct header {
    uint32_t type, size;
    uint64_t ticks;
};

static void read_header(struct reader *in, struct header *header)
{
    uint8_t parts = reader_u8(in);
    if (parts & HAS_TYPE)
        header->type = (uint32_t)read_varint(in);
    int unused = (parts & HAS_SEQUENCE ? 3 : 0) + !!(parts & HAS_THREAD) + !!(parts & HAS_STACK);
    while (unused-- > 0)
        read_varint(in);
    header->ticks += read_varint(in);
    reader_bytes(in, parts & HAS_ACTIVITY ? GUID_BYTES : 0);
    reader_bytes(in, parts & HAS_RELATED_ACTIVITY ? GUID_BYTES : 0);
    if (parts & HAS_SIZE)
        header->size = (uint32_t)read_varint(in);
}

struct visit {
    nettrace_visitor *visit;
    void *context;
};

static bool visit_event(const struct nettrace *trace, const struct header *header,
                        struct reader payload, struct visit visit)
{
    uint32_t number = numbering_find(&trace->types, reader_of(&header->type, sizeof header->type));
    double since_s = (double)(int64_t)(header->ticks - (uint64_t)trace->start_ticks) /
                     (double)trace->ticks_per_s;
    if (number == NUMBERING_NONE || !(fabs(since_s) < 1e8))
        return false;
    struct nettrace_event event = {.wall_ns = trace->start_wall_ns + (int64_t)(since_s * 1e9),
                                   .fields = writer_contents(type_at(trace, number)),
                                   .payload = payload};
    event.provider = reader_string(&event.fields);
    event.name = reader_string(&event.fields);
    visit.visit(visit.context, &event);
    return true;
}

/* Runtimes always compress the headers. */
static bool read_block(struct nettrace *trace, struct reader block, bool is_metadata,
                       struct visit visit)
{
    struct reader head = block;
    reader_bytes(&block, reader_u16(&head));
    bool is_sound = reader_u16(&head) & 1;
    for (struct header header = {0}; is_sound && block.left > 0;) {
        read_header(&block, &header);
        struct reader payload = reader_part(&block, header.size);
        is_sound = !block.failed && (is_metadata ? define_type(trace, payload)
                                                 : visit_event(trace, &header, payload, visit));
    }
    return is_sound;
}

static bool read_trace(struct nettrace *trace, struct reader in)
{
    uint16_t parts[8]; /* a SYSTEMTIME */
    reader_copy(&in, parts, sizeof parts);
    struct tm time = {.tm_year = parts[0] - 1900,
                      .tm_mon = parts[1] - 1,
                      .tm_mday = parts[3],
                      .tm_hour = parts[4],
                      .tm_min = parts[5],
                      .tm_sec = parts[6]};
    int64_t start_s = timegm(&time);
    trace->start_ticks = (int64_t)reader_u64(&in);
    trace->ticks_per_s = (int64_t)reader_u64(&in);
    reader_u64(&in); /* the size of a pointer, and the pid */
    trace->processors = reader_u32(&in);
    if (start_s < 0 || start_s > INT64_MAX / NS_PER_S - NS_PER_S)
        return false;
    trace->start_wall_ns = start_s * NS_PER_S + parts[7] * NS_PER_MS;
    return trace->ticks_per_s > 0 && trace->processors > 0;
}

static bool is_named(struct reader name, const char *text)
{
    return name.left == strlen(text) && memcmp(name.next, text, name.left) == 0;
}

/* False if it is malformed. If it has yet to come in whole, `in` fails. */
static bool read_object(struct nettrace *trace, struct reader *in, struct visit visit)
{
    const size_t left = in->left;
    uint8_t tag = reader_u8(in);
    trace->has_ended = tag == TAG_NULL;
    if (trace->has_ended)
        return true;
    bool has_tags = tag == TAG_BEGIN && reader_u8(in) == TAG_BEGIN && reader_u8(in) == TAG_NULL;
    reader_u32(in); /* its version */
    uint32_t least_version = reader_u32(in), name_bytes = reader_u32(in);
    if (name_bytes > MAX_TYPE_NAME_BYTES)
        return false;
    struct reader name = reader_part(in, name_bytes);
    has_tags &= reader_u8(in) == TAG_END;
    bool is_trace = is_named(name, "Trace");
    uint32_t size = is_trace ? TRACE_BYTES : reader_u32(in);
    if (size > MAX_BLOCK_BYTES)
        return false;
    if (!is_trace) /* it starts at a multiple of four */
        reader_bytes(in, (4 - (trace->offset + left - in->left) % 4) % 4);
    struct reader contents = reader_part(in, size);
    has_tags &= reader_u8(in) == TAG_END;
    if (in->failed)
        return true;
    if (!has_tags || least_version > (is_trace ? TRACE_VERSION : BLOCK_VERSION))
        return false;
    if (is_trace)
        return read_trace(trace, contents);
    bool is_metadata = is_named(name, "MetadataBlock");
    return (!is_metadata && !is_named(name, "EventBlock")) ||
           read_block(trace, contents, is_metadata, visit);
}

static bool read_preamble(struct reader *in)
{
    const uint8_t *bytes = reader_bytes(in, sizeof preamble);
    return !bytes || memcmp(bytes, preamble, sizeof preamble) == 0;
}

bool nettrace_read(struct nettrace *trace, struct reader bytes, nettrace_visitor *visit,
                   void *context, struct error *err)
{
    writer_bytes(&trace->unread, bytes.next, bytes.left);
    if (trace->unread.failed)
        return error_out_of_memory(err);
    struct reader rest = writer_contents(&trace->unread);
    while (rest.left > 0 && !trace->has_ended) {
        struct reader in = rest;
        if (trace->offset == 0 ? !read_preamble(&in)
                               : !read_object(trace, &in, (struct visit){visit, context}))
            return error_set(err, ERR_UNSUPPORTED,
                             "the runtime's stream is not in version 4 of the nettrace format, "
                             "from byte %llu on; a newer clrprobe may read it",
                             (unsigned long long)trace->offset);
        if (in.failed)
            break;
        trace->offset += rest.left - in.left;
        rest = in;
    }
    trace->unread.size = trace->has_ended ? 0 : rest.left;
    if (trace->unread.size > 0)
        memmove(trace->unread.data, rest.next, rest.left);
    return true;
}

/* Returns its type code, or 0. */
static uint32_t find_field(const struct nettrace_event *event, const char *wanted,
                           struct reader *value)
{
    struct reader fields = event->fields, payload = event->payload;
    while (fields.left > 0 && !fields.failed) {
        uint32_t code = reader_u32(&fields);
        size_t size = code < COUNT_OF(value_bytes) ? value_bytes[code] : 0;
        *value = code == CODE_STRING ? read_units(&payload) : reader_part(&payload, size);
        if (payload.failed || (size == 0 && code != CODE_STRING))
            return 0;
        if (strcmp(reader_string(&fields), wanted) == 0)
            return code;
    }
    return 0;
}

double nettrace_number(const struct nettrace_event *event, const char *field)
{
    struct reader value;
    float narrow;
    double wide;
    switch (find_field(event, field, &value)) {
    case CODE_INT32:
        return (int32_t)reader_u32(&value);
    case CODE_INT64:
    case CODE_DATE_TIME:
        return (double)(int64_t)reader_u64(&value);
    case CODE_SINGLE:
        reader_copy(&value, &narrow, sizeof narrow);
        return narrow;
    case CODE_DOUBLE:
        reader_copy(&value, &wide, sizeof wide);
        return wide;
    default:
        return NAN;
    }
}

const char *nettrace_text(const struct nettrace_event *event, const char *field,
                          struct writer *room)
{
    struct reader value;
    writer_rewind(room, 0);
    if (find_field(event, field, &value) == CODE_STRING)
        utf8_from_utf16(room, value.next, value.left / 2);
    return writer_as_text(room);
}
