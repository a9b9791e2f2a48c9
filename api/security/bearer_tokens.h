/* Bearer tokens, as files and headers hold them. Any thread may call. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/reader.h"

/* What a token allows. Each scope includes those before it. */
enum scope {
    SCOPE_NONE,
    SCOPE_METRICS,
    SCOPE_READ,
    SCOPE_FULL,
    SCOPE_COUNT
};

enum {
    TOKEN_DIGEST_BYTES = 32,
    TOKEN_MAX_FILE_BYTES = 4096
};

/* A plain value. A zeroed one accepts no token. */
struct tokens {
    bool present[SCOPE_COUNT];
    uint8_t digests[SCOPE_COUNT][TOKEN_DIGEST_BYTES];
};

const char *bearer_tokens_scope_name(enum scope scope);

/* Writes a new random token to `path`, unless that file exists. */
MUST_USE bool bearer_tokens_make_file(const char *path, struct error *err);

/* Narrows a file's bytes to its token: a byte order mark, and white space around it, are no part
 * of it. `path` is for the error. */
MUST_USE bool bearer_tokens_parse_file(struct reader *contents, const char *path,
                                       struct error *err);

/* Takes a scope's token from a file's bytes. Two scopes can't have the same. */
MUST_USE bool bearer_tokens_add(struct tokens *tokens, enum scope scope, struct reader contents,
                                const char *path, struct error *err);

/* The token in an Authorization header, which may be NULL. Empty if there is none. */
struct reader bearer_tokens_parse_header(const char *authorization);

/* SCOPE_NONE for a wrong token. The time taken tells nothing of the right ones. */
enum scope bearer_tokens_find(const struct tokens *tokens, struct reader token);
