#include "tests/unit/render/sample.h"

#include "profiler/shared/base/unicode.h"
#include "tests/support/test.h"

#include <stdlib.h>

static void define(struct sample *s, enum sample_type id, enum type_form form, const char *name,
                   const struct type_member *members, uint32_t count)
{
    struct writer payload = {0};
    writer_u32(&payload, id);
    writer_u8(&payload, form);
    writer_string(&payload, name);
    writer_u32(&payload, count);
    for (uint32_t i = 0; i < count; i++) {
        writer_string(&payload, members[i].name);
        if (form != TYPE_OBJECT)
            writer_u64(&payload, members[i].value);
    }
    struct error err;
    assert_true(type_table_add(s->types, writer_contents(&payload), &err));
    writer_free(&payload);
}

int sample_setup(void **state)
{
    static const char *const parameters[] = {"order", "amount"};
    static const struct call_method method = {"Shop.Checkout.Total",
                                              "decimal Total(Order order, int amount)", parameters,
                                              COUNT_OF(parameters)};
    static const struct type_member
        order[] = {{"Id", 0}, {"Tenant", 0}, {"Lines", 0}},
        line[] = {{"Sku", 0}, {"$odd", 0}},
        access[] = {{"Top", INT32_MIN}, {"Run", 4}, {"Read", 1}, {"Write", 2}, {"Both", 3}},
        colour[] = {{"Red", 0}, {"Green", 1}, {"Verdant", 1}, {"Blue", 2}};

    struct sample *s = *state = calloc(1, sizeof *s);
    if (!s)
        return -1;
    s->types = type_table_create();
    s->call = (struct call){
        .seq = 7, .wall_ns = INT64_C(1714564800123456789), .thread_id = 41, .method = &method};
    define(s, SAMPLE_ORDER, TYPE_OBJECT, "Shop.Order", order, COUNT_OF(order));
    define(s, SAMPLE_LINE, TYPE_OBJECT, "Shop.Line<System.Int32>", line, COUNT_OF(line));
    define(s, SAMPLE_FAILURE, TYPE_OBJECT, "System.InvalidOperationException", NULL, 0);
    define(s, SAMPLE_ACCESS, TYPE_SIGNED_FLAGS, "Shop.Access", access, COUNT_OF(access));
    define(s, SAMPLE_COLOUR, TYPE_UNSIGNED_ENUM, "Shop.Colour", colour, COUNT_OF(colour));
    return 0;
}

int sample_teardown(void **state)
{
    struct sample *s = *state;
    type_table_destroy(s->types);
    writer_free(&s->parts);
    writer_free(&s->output);
    free(s);
    return 0;
}

static void end_part(struct sample *s)
{
    if (s->open_part > 0)
        writer_block_end(&s->parts, s->open_part);
    s->open_part = 0;
}

void sample_part(struct sample *s, enum part_role role, uint16_t index)
{
    end_part(s);
    s->open_part = part_begin(&s->parts, role, index);
}

void sample_tag(struct sample *s, enum value_tag tag)
{
    writer_u8(&s->parts, tag);
}

void sample_number(struct sample *s, enum value_tag tag, uint64_t bits)
{
    sample_tag(s, tag);
    bool narrow = tag == VALUE_FLOAT32 || tag == VALUE_DATE_ONLY;
    writer_bytes(&s->parts, &bits, tag == VALUE_BOOL ? 1 : narrow ? 4 : 8);
}

void sample_shortened(struct sample *s, const char *text, uint32_t length)
{
    struct writer units = {0};
    utf16_from_utf8(&units, text);
    sample_tag(s, VALUE_STRING);
    writer_u32(&s->parts, MAX_OF(length, units.size / 2));
    writer_u32(&s->parts, units.size / 2);
    writer_bytes(&s->parts, units.data, units.size);
    writer_free(&units);
}

void sample_string(struct sample *s, const char *text)
{
    sample_shortened(s, text, 0);
}

void sample_bytes(struct sample *s, const char *kept, uint32_t length)
{
    sample_tag(s, VALUE_BYTES);
    writer_u32(&s->parts, length);
    writer_block(&s->parts, reader_of(kept, strlen(kept)));
}

void sample_cut(struct sample *s, enum value_cut cut, const char *reason)
{
    sample_tag(s, VALUE_CUT);
    writer_u8(&s->parts, cut);
    writer_string(&s->parts, reason);
}

void sample_typed(struct sample *s, enum value_tag tag, uint32_t type)
{
    sample_tag(s, tag);
    writer_u32(&s->parts, type);
}

void sample_enum(struct sample *s, enum sample_type type, int64_t value)
{
    sample_typed(s, VALUE_ENUM, type);
    writer_u64(&s->parts, (uint64_t)value);
}

void sample_object(struct sample *s, uint32_t type, uint16_t member_count)
{
    sample_typed(s, VALUE_OBJECT, type);
    writer_u16(&s->parts, member_count);
}

void sample_list(struct sample *s, uint32_t length)
{
    sample_tag(s, VALUE_LIST);
    writer_u32(&s->parts, length);
}

void sample_map(struct sample *s, bool json_keys, uint32_t length)
{
    sample_tag(s, VALUE_MAP);
    writer_u8(&s->parts, json_keys);
    writer_u32(&s->parts, length);
}

void sample_everything(struct sample *s)
{
    s->call.ending = CALL_FINISHED;
    s->call.duration_ns = 1204000;
    sample_part(s, PART_THREAD_NAME, 0);
    sample_string(s, "Worker");
    sample_part(s, PART_TRACE_ID, 0);
    sample_string(s, "4bf92f35");
    sample_part(s, PART_THIS, 0);
    sample_cut(s, CUT_UNREADABLE, "no layout");
    sample_part(s, PART_ARGUMENT, 0);
    sample_object(s, SAMPLE_ORDER, 3);
    sample_number(s, VALUE_SIGNED, 42);
    sample_shortened(s, "acme", 5000);
    sample_list(s, 3);
    sample_object(s, SAMPLE_LINE, 2);
    sample_shortened(s, "A", 2);
    sample_enum(s, SAMPLE_ACCESS, 5);
    sample_tag(s, VALUE_END);
    sample_part(s, PART_OUT, 1);
    sample_map(s, true, 1);
    sample_string(s, "token");
    sample_cut(s, CUT_REDACTED, "");
    sample_tag(s, VALUE_END);
    sample_part(s, PART_RETURN, 0);
    sample_number(s, VALUE_BOOL, 1);
    sample_part(s, PART_EXCEPTION, 0);
    sample_typed(s, VALUE_EXCEPTION, SAMPLE_FAILURE);
    sample_string(s, "no \"price\"");
    sample_typed(s, VALUE_EXCEPTION, SAMPLE_FAILURE);
    sample_tag(s, VALUE_NULL);
    sample_tag(s, VALUE_NULL);
    end_part(s);
}

static const char *render(struct sample *s, typeof(call_write_json) *write)
{
    end_part(s);
    s->call.parts = s->given_parts.next ? s->given_parts : writer_contents(&s->parts);
    writer_rewind(&s->output, 0);
    write(&s->output, &s->call, s->types);
    assert_false(s->output.failed);
    writer_rewind(&s->parts, 0);
    return writer_as_text(&s->output);
}

const char *sample_json(struct sample *s)
{
    return render(s, call_write_json);
}

const char *sample_text(struct sample *s)
{
    return render(s, call_write_text);
}
