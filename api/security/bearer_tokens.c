#include "api/security/bearer_tokens.h"

#include "agent/support/file.h"
#include "agent/support/log.h"
#include "agent/support/typed_text.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

enum {
    RANDOM_BYTES = 32,
    GUESSABLE_BELOW_BYTES = 16
};
_Static_assert(TOKEN_DIGEST_BYTES == SHA256_DIGEST_LENGTH, "a digest is SHA-256");

const char *bearer_tokens_scope_name(enum scope scope)
{
    static const char *const names[SCOPE_COUNT] = {"none", "metrics", "read", "full"};
    return names[scope];
}

bool bearer_tokens_make_file(const char *path, struct error *err)
{
    if (access(path, F_OK) == 0 || errno != ENOENT)
        return true;
    uint8_t random[RANDOM_BYTES];
    if (RAND_bytes(random, sizeof random) != 1)
        return error_set(err, ERR_INTERNAL, "the system gives no random numbers for a token");
    char line[2 * RANDOM_BYTES + 1];
    for (size_t i = 0; i < RANDOM_BYTES; i++)
        snprintf(line + 2 * i, 3, "%02x", random[i]);
    line[sizeof line - 1] = '\n';
    return file_write_private(path, line, sizeof line, err);
}

/* For the header too, which is often filled by `cat` from the same file. */
static struct reader trim(struct reader text)
{
    while (text.left > 0 && isspace(text.next[0]))
        reader_u8(&text);
    while (text.left > 0 && isspace(text.next[text.left - 1]))
        text.left--;
    return text;
}

static struct reader bare_token(struct reader text)
{
    return trim(typed_text_skip_bom(trim(text)));
}

bool bearer_tokens_parse_file(struct reader *contents, const char *path, struct error *err)
{
    *contents = bare_token(*contents);
    if (contents->left == 0)
        return error_set(err, ERR_INVALID, "the token file %s is empty", path);
    for (size_t i = 0; i < contents->left; i++)
        if (!isgraph(contents->next[i]))
            return error_set(err, ERR_INVALID,
                             "the token file %s must hold one line of visible ASCII characters "
                             "without spaces, saved as UTF-8",
                             path);
    return true;
}

bool bearer_tokens_add(struct tokens *tokens, enum scope scope, struct reader contents,
                       const char *path, struct error *err)
{
    if (!bearer_tokens_parse_file(&contents, path, err))
        return false;
    enum scope other = bearer_tokens_find(tokens, contents);
    if (other != SCOPE_NONE)
        return error_set(err, ERR_INVALID,
                         "the %s token in %s is the same as the %s token; give each its own",
                         bearer_tokens_scope_name(scope), path, bearer_tokens_scope_name(other));
    if (contents.left < GUESSABLE_BELOW_BYTES)
        log_line(
            "the token in %s is short enough to guess; `openssl rand -hex 32` makes a good one",
            path);
    tokens->present[scope] = SHA256(contents.next, contents.left, tokens->digests[scope]);
    return tokens->present[scope] || error_out_of_memory(err);
}

struct reader bearer_tokens_parse_header(const char *authorization)
{
    static const char scheme[] = "Bearer ";
    bool is_bearer = authorization && strncasecmp(authorization, scheme, strlen(scheme)) == 0;
    const char *text = is_bearer ? authorization + strlen(scheme) : "";
    return bare_token(reader_of(text, strlen(text)));
}

/* Digests have one length, so not even a token's length shows. */
enum scope bearer_tokens_find(const struct tokens *tokens, struct reader token)
{
    uint8_t digest[TOKEN_DIGEST_BYTES];
    if (!SHA256(token.next, token.left, digest))
        return SCOPE_NONE;
    enum scope found = SCOPE_NONE;
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        if (CRYPTO_memcmp(digest, tokens->digests[scope], sizeof digest) == 0 &&
            tokens->present[scope])
            found = scope;
    return found;
}
