/* Builds a call of Shop.Checkout.Total(order, amount), part by part, and renders it. */
#pragma once

#include "agent/render/call.h"
#include "profiler/shared/wire/records.h"

enum sample_type {
    SAMPLE_ORDER = 1, /* Shop.Order: Id, Tenant, Lines */
    SAMPLE_LINE,      /* Shop.Line<System.Int32>: Sku, $odd */
    SAMPLE_FAILURE,   /* System.InvalidOperationException */
    SAMPLE_ACCESS,    /* [Flags] Read = 1, Write = 2, Both = 3, Run = 4, Top = int.MinValue */
    SAMPLE_COLOUR,    /* Red = 0, Green = 1, Verdant = 1, Blue = 2, over ulong */
};

struct sample {
    struct type_table *types;
    struct call call;
    struct reader given_parts; /* if set, rendered in place of those that were added */
    struct writer parts, output;
    size_t open_part;
};

/* Declares a test that has `s`, and its row in the table of tests. */
#define SAMPLE_TEST(name)                                                                          \
    static void name##_body(struct sample *s);                                                     \
    static void name(void **state)                                                                 \
    {                                                                                              \
        name##_body(*state);                                                                       \
    }                                                                                              \
    static void name##_body(struct sample *s)
#define SAMPLE_ROW(name) cmocka_unit_test_setup_teardown(name, sample_setup, sample_teardown)

int sample_setup(void **state);
int sample_teardown(void **state);

/* Begins a part, and ends the one before. */
void sample_part(struct sample *s, enum part_role role, uint16_t index);

void sample_tag(struct sample *s, enum value_tag tag);
void sample_number(struct sample *s, enum value_tag tag, uint64_t bits);
void sample_string(struct sample *s, const char *text);
void sample_shortened(struct sample *s, const char *text, uint32_t length);
void sample_bytes(struct sample *s, const char *kept, uint32_t length);
void sample_cut(struct sample *s, enum value_cut cut, const char *reason);
void sample_typed(struct sample *s, enum value_tag tag, uint32_t type);
void sample_enum(struct sample *s, enum sample_type type, int64_t value);
void sample_object(struct sample *s, uint32_t type, uint16_t member_count);
void sample_list(struct sample *s, uint32_t length);
void sample_map(struct sample *s, bool json_keys, uint32_t length);

/* Parts of every role, with values of most tags. */
void sample_everything(struct sample *s);

/* Each ends the call and starts the next. The result lasts until either is called again. */
const char *sample_json(struct sample *s);
const char *sample_text(struct sample *s);
