/* The secrets of one request, and their echoes in its other texts: a log of its URL, or a
 * database's error that quotes a value. A zeroed set is empty. */
#pragma once

#include "profiler/shared/base/vector.h"
#include "profiler/shared/secrets/fingerprints.h"

struct echoes {
    struct VECTOR(struct fingerprint) secrets;
    bool has_too_many; /* to look for, so every text counts as an echo */
};

/* A value that only the agent can tell for a secret, by a route or by a column's name. */
void echoes_add(struct echoes *self, struct reader secret);
/* Each segment of `path` that `shown` does not have in its place. */
void echoes_add_segments(struct echoes *self, const char *path, const char *shown);
/* What fingerprints_add has written. More than FINGERPRINTS_MAX stand for too many. */
void echoes_add_fingerprints(struct echoes *self, struct reader fingerprints);
void echoes_free(struct echoes *self);

/* Appends the text without its echoes. Returns whether it had any. */
bool echoes_hide(const struct echoes *self, struct writer *out, const char *text);
/* The same for the messages of what plain_values_write_causes wrote. */
void echoes_hide_in_causes(const struct echoes *self, struct writer *out, struct reader causes);
