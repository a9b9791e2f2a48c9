#include "profiler/values/walker.h"

#include "profiler/shared/secrets/candidates.h"
#include "profiler/shared/secrets/secret_scan.h"
#include "profiler/shared/secrets/secret_text.h"
#include "profiler/shared/wire/values.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/reading/scalar.h"
#include "profiler/values/reading/secret_values.h"
#include "profiler/values/reading/text.h"
#include "profiler/values/views/exception_views.h"

enum {
    /* A probe holds up every GC, so the values visited are bounded as well as the bytes. */
    BASE_VISITS = 5000,
    VISITS_PER_ITEM = 20,
    MAX_INNER_EXCEPTIONS = 8,

    RUN_HEAD_BYTES = 9,
    OBJECT_HEAD_BYTES = 7,
};

struct walker {
    struct reading *reading;
    struct writer *out;
    struct value_limits limits;
    size_t end; /* moved back while what follows needs room kept for it */
    int64_t visits_left;
    uint32_t depth, nesting;
    struct ancestor {
        const struct layout *layout;
        uintptr_t address;
    } ancestors[VALUE_MAX_NESTING];
};

static inline void write_value(struct walker *walker, struct value value);

static size_t room(const struct walker *walker)
{
    return walker->end - walker->out->size;
}

static void write_cut(struct walker *walker, enum value_cut cut, const char *reason)
{
    writer_u8(walker->out, VALUE_CUT);
    writer_u8(walker->out, cut);
    writer_string(walker->out, strlen(reason) < room(walker) ? reason : "");
}

static void write_absent(struct walker *walker, const struct layout *layout)
{
    if (layout->kind == LAYOUT_NULL)
        writer_u8(walker->out, VALUE_NULL);
    else if (layout->kind == LAYOUT_REDACTED)
        write_cut(walker, CUT_REDACTED, "");
    else
        write_cut(walker, layout->kind == LAYOUT_TOO_COSTLY ? CUT_SIZE : CUT_UNREADABLE,
                  layout->name);
}

/* Replaces what was written since `start` with why the reading failed. */
static void write_failure(struct walker *walker, size_t start)
{
    writer_rewind(walker->out, start);
    write_absent(walker, walker->reading->failure);
}

static void write_own_text(struct walker *walker, const char *text)
{
    if (strlen(text) + 2 > room(walker)) {
        write_cut(walker, CUT_SIZE, "");
        return;
    }
    writer_u8(walker->out, VALUE_TEXT);
    writer_string(walker->out, text);
}

NEVER_INLINE static void write_scalar(struct walker *walker, struct value value)
{
    struct scalar scalar;
    size_t start = walker->out->size;
    if (!value_scalar(walker->reading, value, &scalar)) {
        write_failure(walker, start);
        return;
    }
    scalar_encode(walker->out, value.layout, &scalar);
    if (walker->out->failed || walker->out->size > walker->end) {
        writer_rewind(walker->out, start);
        write_cut(walker, CUT_SIZE, "");
    }
}

/* The commonest scalar. */
static inline void write_trusted_integer(struct walker *walker, struct value value)
{
    uint64_t bits = value_extend_bits(value.layout, value_memory(value, 0));
    uint8_t *place = writer_extend(walker->out, 1 + sizeof bits);
    place[0] = value.layout->is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
    memcpy(place + 1, &bits, sizeof bits);
}

static uint8_t *begin_run(struct walker *walker, enum value_tag tag, uint32_t length, uint32_t kept,
                          size_t unit_bytes)
{
    uint8_t *head = writer_extend(walker->out, RUN_HEAD_BYTES + kept * unit_bytes);
    head[0] = tag;
    memcpy(head + 1, &length, sizeof length);
    memcpy(head + 1 + sizeof length, &kept, sizeof kept);
    return head + RUN_HEAD_BYTES;
}

static bool ends_in_half_a_pair(const uint8_t *units, uint32_t count)
{
    return count > 0 && (units[count * sizeof(uint16_t) - 1] & 0xfc) == 0xd8;
}

static bool has_time(void *reading)
{
    return time_limit_spend(((struct reading *)reading)->time_limit, SECRET_TEXT_SLICE_UNITS / 16);
}

/* Where the start of a text or of bytes is to be copied. It takes some more than is kept, since
 * that tells whether the last of it begins a secret. */
static inline struct secret_text place_for_run(const struct walker *walker, uint32_t length,
                                               uint32_t limit, bool is_utf16)
{
    uint32_t capacity = (uint32_t)((room(walker) - RUN_HEAD_BYTES) >> is_utf16);
    uint32_t wanted = MIN_OF(MIN_OF(length, limit), capacity);
    uint32_t copied = MIN_OF(MIN_OF(length, wanted + SECRET_LOOKAHEAD_UNITS), capacity);
    return (struct secret_text){walker->out->data + walker->out->size + RUN_HEAD_BYTES,
                                is_utf16,
                                copied < length,
                                wanted,
                                copied,
                                capacity,
                                has_time,
                                walker->reading,
                                walker->reading->fingerprints};
}

static inline void finish_run(struct walker *walker, const struct secret_text *copy,
                              uint32_t length)
{
    struct redacted_text shown = {copy->wanted, copy->wanted};
    if (length >= SECRET_TEXT_LEAST_UNITS)
        shown = secret_text_redact(redaction_rules(), copy);
    if (copy->is_utf16 && shown.covered < length && ends_in_half_a_pair(copy->units, shown.length))
        shown.length--;
    begin_run(walker, copy->is_utf16 ? VALUE_STRING : VALUE_BYTES,
              secret_text_true_length(shown, length), shown.length, (size_t)1 << copy->is_utf16);
}

static void write_units(struct walker *walker, const struct text *text)
{
    const struct secret_text copy = place_for_run(walker, text->length, walker->limits.chars, true);
    if (text_copy(walker->reading, text, 0, copy.length, copy.units))
        finish_run(walker, &copy, text->length);
    else
        write_absent(walker, walker->reading->failure);
}

/* Most strings are short and have no sign of a secret. A string never changes, so it can be judged
 * where it lies, along with whatever follows it in its page. */
static inline bool write_if_plain(struct walker *walker, const struct literal *string)
{
    enum {
        LEAST_PAGE_BYTES = 4096
    };
    uint32_t length = string->length;
    if (length > MIN_OF(CANDIDATES_STEP_UNITS, walker->limits.chars) ||
        room(walker) < RUN_HEAD_BYTES + length * sizeof(uint16_t) ||
        ((uintptr_t)string->units - 1) % LEAST_PAGE_BYTES >=
            LEAST_PAGE_BYTES - CANDIDATES_READ_UNITS * sizeof(uint16_t) ||
        candidates_in((const uint8_t *)string->units, true) & ((1U << length) - 1))
        return false;
    memcpy(begin_run(walker, VALUE_STRING, length, length, sizeof(uint16_t)), string->units,
           length * sizeof(uint16_t));
    return true;
}

static void write_text(struct walker *walker, struct value value)
{
    struct text text;
    if (value.layout == &layout_string && value.trusted &&
        write_if_plain(walker, value_memory(value, 0)))
        return;
    if (value_text(walker->reading, value, &text))
        write_units(walker, &text);
    else
        write_absent(walker, walker->reading->failure);
}

NEVER_INLINE static void write_bytes(struct walker *walker, struct value value)
{
    struct items items;
    if (!value_items(walker->reading, value, &items)) {
        write_absent(walker, walker->reading->failure);
        return;
    }
    const struct secret_text copy = place_for_run(walker, items.count, walker->limits.items, false);
    if (value_read(walker->reading, items.run.first, 0, copy.units, copy.length))
        finish_run(walker, &copy, items.count);
    else
        write_absent(walker, walker->reading->failure);
}

NEVER_INLINE static void write_number(struct walker *walker, struct value value)
{
    uint16_t digits[TEXT_MAX_NUMBER_UNITS];
    struct text text;
    if (!value_text(walker->reading, value, &text) ||
        !text_copy(walker->reading, &text, 0, MIN_OF(text.length, COUNT_OF(digits)), digits)) {
        write_absent(walker, walker->reading->failure);
    } else if (text.length > COUNT_OF(digits) || text.length + 2 > room(walker)) {
        write_cut(walker, CUT_SIZE, "");
    } else {
        writer_u8(walker->out, VALUE_NUMBER);
        for (uint32_t i = 0; i < text.length; i++)
            writer_u8(walker->out, digits[i] - 1U < 0x7f ? (uint8_t)digits[i] : '?');
        writer_u8(walker->out, 0);
    }
}

static inline void write_before(struct walker *walker, struct value value, size_t following_bytes)
{
    walker->end -= following_bytes;
    write_value(walker, value);
    walker->end += following_bytes;
}

NEVER_INLINE static void write_object(struct walker *walker, struct value object)
{
    const struct member *members = object.layout->members;
    size_t count = object.layout->member_count;
    if (room(walker) < OBJECT_HEAD_BYTES + count * WALKER_LEAST_BYTES) {
        write_cut(walker, CUT_SIZE, "");
        return;
    }
    writer_u8(walker->out, VALUE_OBJECT);
    writer_u32(walker->out, object.layout->id);
    writer_u16(walker->out, (uint16_t)count);
    walker->depth++;
    for (size_t i = 0; i < count; i++) {
        struct value value = value_member(walker->reading, object, &members[i]);
        if (value.layout == &layout_omitted ||
            (value.layout == &layout_null && members[i].optional))
            writer_u8(walker->out, VALUE_OMITTED);
        else
            write_before(walker, value, (count - 1 - i) * WALKER_LEAST_BYTES);
    }
    walker->depth--;
}

/* Returns how many were written, and whether those were all that there are. */
static uint32_t write_items(struct walker *walker, struct items *items, bool is_map, bool *ended)
{
    const size_t least_bytes = (is_map ? 2 : 1) * WALKER_LEAST_BYTES;
    uint32_t written = 0;
    for (struct value key, item; written < MIN_OF(items->count, walker->limits.items) &&
                                 walker->visits_left > 0 && room(walker) >= least_bytes;
         written++) {
        if (!items_next(walker->reading, items, &key, &item)) {
            *ended = !walker->reading->failure;
            break;
        }
        if (is_map)
            write_before(walker, key, WALKER_LEAST_BYTES);
        write_value(walker, item);
    }
    return written;
}

/* A list of chars or bytes that spells a secret is shown as text or bytes are, without it. */
static bool write_if_spelled(struct walker *walker, struct value list, const struct items *items)
{
    if (items->next != items_next_in_run || items->run.length != items->count ||
        !secret_values_in_run(walker->reading, &items->run, 0,
                              MIN_OF(items->count, walker->limits.items)))
        return false;
    struct text text = text_of_run(items->run.first, items->count);
    if (items->run.first.layout == &layout_char)
        write_units(walker, &text);
    else
        write_bytes(walker, list);
    return true;
}

NEVER_INLINE static void write_collection(struct walker *walker, struct value collection)
{
    struct items items;
    struct writer *out = walker->out;
    bool is_map = collection.layout->kind == LAYOUT_MAP, ended = false;
    if (!value_items(walker->reading, collection, &items)) {
        write_failure(walker, out->size);
        return;
    }
    if (write_if_spelled(walker, collection, &items))
        return;
    writer_u8(out, is_map ? VALUE_MAP : VALUE_LIST);
    if (is_map)
        writer_u8(out, collection.layout->has_plain_keys);
    size_t length_offset = out->size;
    writer_u32(out, items.count);

    walker->end--;
    uint32_t written = write_items(walker, &items, is_map, &ended);
    walker->end++;
    writer_u8(out, VALUE_END);
    if (ended)
        writer_patch_u32(out, length_offset, written);
}

static bool is_ancestor(const struct walker *walker, struct value value)
{
    for (uint32_t i = 0; i < walker->nesting; i++)
        if (walker->ancestors[i].address == value.address &&
            walker->ancestors[i].layout == value.layout)
            return true;
    return false;
}

static void write_compound(struct walker *walker, struct value value)
{
    bool is_object = value.layout->kind == LAYOUT_OBJECT;
    if (is_ancestor(walker, value)) {
        write_cut(walker, CUT_CYCLE, "");
    } else if (walker->nesting == VALUE_MAX_NESTING ||
               (is_object && walker->depth >= walker->limits.depth)) {
        write_cut(walker, CUT_DEPTH, "");
    } else if (is_object && walker->visits_left <= 0) {
        write_cut(walker, CUT_SIZE, "");
    } else {
        walker->ancestors[walker->nesting++] = (struct ancestor){value.layout, value.address};
        if (is_object)
            write_object(walker, value);
        else
            write_collection(walker, value);
        walker->nesting--;
    }
}

static void write_other(struct walker *walker, struct value value)
{
    enum layout_kind kind = value.layout->kind;
    if (value_is_absent(value))
        write_absent(walker, value.layout);
    else if (kind < LAYOUT_TEXT)
        write_scalar(walker, value);
    else if (kind == LAYOUT_NUMBER)
        write_number(walker, value);
    else if (kind == LAYOUT_TYPE)
        write_own_text(walker, value.layout->name);
    else if (value.layout->is_bytes)
        write_bytes(walker, value);
    else
        write_compound(walker, value);
}

static inline void write_value(struct walker *walker, struct value value)
{
    if (--walker->visits_left % TIME_LIMIT_STRIDE == 0 &&
        !time_limit_spend(walker->reading->time_limit, TIME_LIMIT_STRIDE))
        walker->visits_left = 0;
    if (value.layout->kind == LAYOUT_INTEGER && value.trusted)
        write_trusted_integer(walker, value);
    else if (value.layout == &layout_bool && value.trusted)
        writer_u16(walker->out, VALUE_BOOL | (*(const uint8_t *)value_memory(value, 0) != 0) << 8);
    else if (value.layout->kind == LAYOUT_TEXT)
        write_text(walker, value);
    else
        write_other(walker, value);
}

/* `ancestors` is left as it is, since clearing it would cost more than a small value does. */
static void begin(struct walker *walker, struct reading *reading, const struct value_sink *sink,
                  size_t end)
{
    walker->reading = reading;
    walker->out = sink->out;
    walker->limits = sink->limits;
    walker->end = end;
    walker->visits_left = BASE_VISITS + (int64_t)sink->limits.items * VISITS_PER_ITEM;
    walker->visits_left -= walker->visits_left % TIME_LIMIT_STRIDE;
    walker->depth = walker->nesting = 0;
}

void walker_write(struct reading *reading, const struct value_sink *sink, size_t end,
                  struct value value)
{
    struct walker walker;
    begin(&walker, reading, sink, end);
    write_value(&walker, value);
}

/* IL can throw any object, which then has no message. */
void walker_write_exception(struct reading *reading, const struct value_sink *sink, size_t end,
                            struct value exception)
{
    struct walker walker;
    begin(&walker, reading, sink, end);
    for (int i = 0; exception.layout->is_exception; i++) {
        if (i > MAX_INNER_EXCEPTIONS ||
            room(&walker) < OBJECT_HEAD_BYTES + 2 * WALKER_LEAST_BYTES) {
            write_cut(&walker, i > MAX_INNER_EXCEPTIONS ? CUT_DEPTH : CUT_SIZE, "");
            return;
        }
        writer_u8(walker.out, VALUE_EXCEPTION);
        writer_u32(walker.out, exception.layout->id);
        write_before(&walker, exception_message(reading, exception), WALKER_LEAST_BYTES);
        exception = exception_inner(reading, exception);
    }
    write_value(&walker, exception);
}
