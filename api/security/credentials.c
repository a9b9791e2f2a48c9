#include "api/security/credentials.h"

#include "agent/support/log.h"
#include "api/security/certificate.h"

#include <pthread.h>
#include <stdlib.h>

enum tls_file {
    FILE_CHAIN,
    FILE_KEY,
    FILE_AUTHORITIES,
    TLS_FILE_COUNT
};

struct credentials {
    struct watched_file token_files[SCOPE_COUNT], tls_files[TLS_FILE_COUNT];

    pthread_mutex_t lock; /* for what follows */
    struct tokens tokens;
    struct tls_keys *tls_keys;
};

static bool refresh(struct watched_file *files, size_t count, size_t max_bytes)
{
    bool changed = false;
    for (size_t i = 0; i < count; i++)
        changed |= watched_file_refresh(&files[i], max_bytes);
    return changed;
}

static bool refresh_tokens(struct credentials *credentials)
{
    return refresh(credentials->token_files, SCOPE_COUNT, TOKEN_MAX_FILE_BYTES);
}

static bool refresh_tls(struct credentials *credentials)
{
    return refresh(credentials->tls_files, TLS_FILE_COUNT, CERTIFICATE_MAX_FILE_BYTES);
}

static bool load_tokens(struct credentials *credentials, struct error *err)
{
    struct tokens tokens = {0};
    for (enum scope scope = SCOPE_FULL; scope > SCOPE_NONE; scope--) {
        const struct watched_file *file = &credentials->token_files[scope];
        if (!watched_file_check(file, err))
            return error_wrap(err, "no %s token", bearer_tokens_scope_name(scope));
        if (file->path &&
            !bearer_tokens_add(&tokens, scope, writer_contents(&file->contents), file->path, err))
            return false;
    }
    pthread_mutex_lock(&credentials->lock);
    credentials->tokens = tokens;
    pthread_mutex_unlock(&credentials->lock);
    return true;
}

static bool load_tls(struct credentials *credentials, struct error *err)
{
    const struct watched_file *files = credentials->tls_files;
    const struct watched_file *key = &files[files[FILE_KEY].path ? FILE_KEY : FILE_CHAIN];
    struct tls_keys *keys = tls_keys_load(&files[FILE_CHAIN], key, &files[FILE_AUTHORITIES], err);
    if (!keys)
        return false;
    pthread_mutex_lock(&credentials->lock);
    struct tls_keys *old = credentials->tls_keys;
    credentials->tls_keys = keys;
    pthread_mutex_unlock(&credentials->lock);
    tls_keys_release(old);
    return true;
}

struct credentials *credentials_open(const struct credential_paths *paths, struct error *err)
{
    struct credentials *credentials = calloc(1, sizeof *credentials);
    if (!credentials) {
        error_out_of_memory(err);
        return NULL;
    }
    pthread_mutex_init(&credentials->lock, NULL);
    for (enum scope scope = 0; scope < SCOPE_COUNT; scope++)
        credentials->token_files[scope].path = paths->tokens[scope];
    credentials->tls_files[FILE_CHAIN].path = paths->chain;
    credentials->tls_files[FILE_KEY].path = paths->key;
    credentials->tls_files[FILE_AUTHORITIES].path = paths->client_authorities;
    refresh_tokens(credentials);
    refresh_tls(credentials);
    if (!load_tokens(credentials, err) || !load_tls(credentials, err)) {
        credentials_close(credentials);
        return NULL;
    }
    return credentials;
}

void credentials_close(struct credentials *credentials)
{
    if (!credentials)
        return;
    for (size_t i = 0; i < SCOPE_COUNT; i++)
        watched_file_free(&credentials->token_files[i]);
    for (size_t i = 0; i < TLS_FILE_COUNT; i++)
        watched_file_free(&credentials->tls_files[i]);
    tls_keys_release(credentials->tls_keys);
    free(credentials);
}

static void report(const char *what, bool loaded, const struct error *err)
{
    if (loaded)
        log_line("reloaded the %s", what);
    else
        log_line("the old %s stay in use: %s", what, err->detail);
}

void credentials_reload(struct credentials *credentials)
{
    struct error err;
    if (refresh_tokens(credentials))
        report("tokens", load_tokens(credentials, &err), &err);
    if (refresh_tls(credentials))
        report("certificates", load_tls(credentials, &err), &err);
}

struct tokens credentials_tokens(struct credentials *credentials)
{
    pthread_mutex_lock(&credentials->lock);
    struct tokens tokens = credentials->tokens;
    pthread_mutex_unlock(&credentials->lock);
    return tokens;
}

struct tls_keys *credentials_tls_keys(struct credentials *credentials)
{
    pthread_mutex_lock(&credentials->lock);
    struct tls_keys *keys = tls_keys_retain(credentials->tls_keys);
    pthread_mutex_unlock(&credentials->lock);
    return keys;
}
