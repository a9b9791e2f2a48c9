/* Recognizes the getters of properties that only pass along a field, or what another getter gives:
 * `=> _total`, `=> Order.Customer?.Name`, `=> _name ?? ""`. Such a property can be read without
 * running it. Nothing allocates, and any thread may call. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/rows.h"

enum {
    GETTER_MAX_STEPS = 8
};

enum getter_action {
    GETTER_GIVE_NULL,
    GETTER_COMPUTE,      /* anything that we cannot follow */
    GETTER_GIVE_TEXT,    /* the token is a string's */
    GETTER_READ_FIELD,   /* the token is a Field or MemberRef */
    GETTER_CALL,         /* the token is a getter's MethodDef or MemberRef */
    GETTER_CALL_VIRTUAL, /* likewise */
    GETTER_TAKE_LENGTH,  /* of an array */
};

struct getter_operation {
    enum getter_action action;
    uint32_t token;
};

struct getter_step {
    struct getter_operation read; /* on what the step before gave, or else on `this` */
    /* What the getter returns if that gives null. It acts on `this`. */
    struct getter_operation if_null;
    bool is_tested; /* the code branches on it, which means "is not null" only for a reference */
};

struct getter_code {
    uint32_t step_count; /* 0 for `=> this` */
    struct getter_step steps[GETTER_MAX_STEPS];
    bool casts; /* to another integer or enum type, which needs no instruction */
};

/* `body` is the method's IL from its header on. False for a getter that computes its value. */
bool getter_read(const struct metadata *md, uint32_t method, struct reader body,
                 struct getter_code *out);

/* Whether it always returns what its one step gives. */
bool getter_is_alias(const struct getter_code *code);

/* Whether a MethodDef or MemberRef has `this` and no parameter. */
bool getter_takes_only_this(const struct metadata *md, uint32_t method);

/* The name of the field, or of the property, that an operation reads. */
const char *getter_member_name(const struct metadata *md, struct getter_operation operation);

/* A name for a TypeDef, a TypeRef or a generic instance of one, which is the same in every module:
 * "Shop.Box`1+Lid". */
void getter_write_declarer(struct writer *out, const struct metadata *md, uint32_t type);
