/* One side of a comparison: a literal, or a value that has been read into the form in which it is
 * compared. It may point into the app, so the rules of profiler/values/reading/access.h hold. */
#pragma once

#include "profiler/conditions/program.h"
#include "profiler/values/reading/text.h"

enum operand_kind {
    OPERAND_UNKNOWN, /* it cannot be read, or not yet */
    OPERAND_NULL,
    OPERAND_BOOL,
    OPERAND_EXACT, /* an integer, decimal, char or enum */
    OPERAND_SINGLE,
    OPERAND_DOUBLE,
    OPERAND_NUMBER_LITERAL,
    OPERAND_DURATION, /* `exact` holds nanoseconds */
    OPERAND_SPELLED,  /* a Guid, date or time, which compares as its text */
    OPERAND_TEXT,
    OPERAND_TYPE,
    OPERAND_OTHER, /* an object or a collection */
};

struct operand {
    enum operand_kind kind;
    enum layout_kind origin;    /* LAYOUT_NULL if it was not read from a value */
    const struct layout *type;  /* of an enum, if known; for OPERAND_TYPE the type itself */
    const struct node *literal; /* or NULL */
    union {
        bool truth;
        struct exact exact;
        double real;
        struct scalar scalar;
        struct text text;
        struct value value;
    };
};

void operand_of_value(struct reading *reading, struct value value, struct operand *out);
void operand_of_literal(const struct node *literal, struct operand *out);
struct exact operand_exact_of_decimal(const struct scalar *scalar);

/* For a value of the entry that is compared with the outcome. What is saved holds no address. An
 * operand that does not fit is saved as unknown. A restored one may point into `saved`. */
void operand_save(struct reading *reading, const struct operand *operand, struct writer *out);
void operand_restore(struct reader saved, struct operand *out);

/* Its text, where it has one. `room` holds that of an operand that is not text in the app. */
struct text_room {
    uint16_t units[256];
};

bool operand_has_text(const struct operand *operand);
/* False if the text does not fit. */
bool operand_text(const struct operand *operand, struct text_room *room, struct text *out);
