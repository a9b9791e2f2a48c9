/* The tokens and TLS keys in force, kept in step with their files. Any thread may read them. */
#pragma once

#include "api/security/bearer_tokens.h"
#include "api/security/tls_keys.h"

/* The strings are borrowed until credentials_close. NULL stands for a file that is not used. */
struct credential_paths {
    const char *tokens[SCOPE_COUNT];
    const char *chain, *key, *client_authorities;
};

struct credentials;

MUST_USE struct credentials *credentials_open(const struct credential_paths *paths,
                                              struct error *err);
void credentials_close(struct credentials *credentials); /* accepts NULL */

/* Takes up the files that have changed, and logs that. Where they are unfit, it logs why, once,
 * and the old ones stay in force. One thread at a time. */
void credentials_reload(struct credentials *credentials);

struct tokens credentials_tokens(struct credentials *credentials);
/* The caller releases the result. */
struct tls_keys *credentials_tls_keys(struct credentials *credentials);
