#include "agent/cli/credential_files.h"

#include "agent/cli/data_folder.h"
#include "agent/support/file.h"
#include "api/security/certificate.h"

#include <stdlib.h>

/* Absolute, so that the curl command that we print works from any folder. */
static bool locate(char path[PATH_MAX], const struct flags *flags, enum flag flag,
                   const char *default_name, struct error *err)
{
    char folder[PATH_MAX];
    const char *given = flags_value(flags, flag);
    if (given)
        return file_make_absolute(path, given, err);
    return data_folder_find(flags_value(flags, FLAG_DATA_DIR), folder, err) &&
           file_join(path, folder, default_name, err);
}

bool credential_files_find(struct credential_files *files, const struct flags *flags,
                           struct error *err)
{
    bool own_chain = !flags_value(flags, FLAG_TLS_CERT);
    files->paths = (struct credential_paths){
        .tokens = {[SCOPE_FULL] = files->token,
                   [SCOPE_READ] = flags_value(flags, FLAG_READ_TOKEN_FILE),
                   [SCOPE_METRICS] = flags_value(flags, FLAG_METRICS_TOKEN_FILE)},
        .chain = files->chain,
        .key = own_chain ? files->key : flags_value(flags, FLAG_TLS_KEY),
        .client_authorities = flags_value(flags, FLAG_CLIENT_CA),
    };
    if (own_chain && flags_value(flags, FLAG_TLS_KEY))
        return error_set(err, ERR_INVALID, "--tls-key needs --tls-cert, the key's certificate");
    return locate(files->token, flags, FLAG_TOKEN_FILE, "token", err) &&
           locate(files->chain, flags, FLAG_TLS_CERT, "cert.pem", err) &&
           (!own_chain || locate(files->key, flags, FLAG_TLS_KEY, "key.pem", err));
}

static bool provide_certificate(const struct credential_files *files, struct string_list given,
                                const char *host, struct error *err)
{
    struct string_list names = {calloc(given.count + 1, sizeof *names.items), 0};
    if (!names.items)
        return error_out_of_memory(err);
    names.items[names.count++] = host;
    for (size_t i = 0; i < given.count; i++)
        names.items[names.count++] = given.items[i];
    bool ok = certificate_provide(files->chain, files->key, names, err);
    free(names.items);
    return ok;
}

bool credential_files_provide(const struct credential_files *files, const struct flags *flags,
                              const char *host, struct error *err)
{
    return (flags_value(flags, FLAG_TOKEN_FILE) || bearer_tokens_make_file(files->token, err)) &&
           (flags_value(flags, FLAG_TLS_CERT) ||
            provide_certificate(files, flags->values[FLAG_TLS_NAME], host, err));
}
