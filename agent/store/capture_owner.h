/* For whom a capture was made, which decides where it is listed and when it may be removed. The
 * owner of a rule's capture is a line of text beside its file, so that the store knows all owners
 * without opening a database. */
#pragma once

#include "profiler/shared/base/error.h"

#include <stdint.h>

enum {
    OWNER_RULE_BYTES = 65,
    OWNER_PROCESS_BYTES = 37,
};

/* These numbers are stored: append only. */
enum capture_role {
    ROLE_BY_HAND,
    ROLE_FIRING,   /* a rule started it */
    ROLE_TRIGGER,  /* it waits for a rule's condition, and is never listed */
    ROLE_BUILT_IN, /* it is listed only under its rule's name */
    ROLE_COUNT
};

/* A zeroed one is a person. */
struct capture_owner {
    enum capture_role role;
    uint32_t request;   /* its index in the rule's `captures` */
    int64_t max_age_ms; /* from its end until it is removed; 0 where its rule keeps a number */
    char rule[OWNER_RULE_BYTES];
    char process[OWNER_PROCESS_BYTES]; /* the id */
};

/* `path` is the database's. Without a line that can be read, the owner is a person. */
struct capture_owner capture_owner_read(const char *path);
MUST_USE bool capture_owner_write(const char *path, const struct capture_owner *owner,
                                  struct error *err);
