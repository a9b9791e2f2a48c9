#include "agent/cli/local_agent.h"

#include "agent/cli/credential_files.h"
#include "api/client/transfer.h"
#include "api/security/certificate.h"

#include <errno.h>

static bool read_file(struct watched_file *file, size_t max_bytes, const char *flag,
                      struct error *err)
{
    watched_file_refresh(file, max_bytes);
    return watched_file_check(file, err) ||
           error_append(err,
                        "; start `clrprobe serve` first, and run this as the same user, with the "
                        "same --data-dir or %s",
                        flag);
}

static bool print(struct reader text, const char *ending, struct error *err)
{
    printf("%.*s%s", (int)text.left, (const char *)text.next, ending);
    return fflush(stdout) == 0 || error_set(err, ERR_INTERNAL, "cannot print: %s", strerror(errno));
}

bool local_agent_print_token(const struct invocation *invocation, struct error *err)
{
    const struct flags *flags = &invocation->flags;
    struct credential_files files;
    struct watched_file file = {.path = files.token};
    bool ok = credential_files_find(&files, flags, err) &&
              read_file(&file, TOKEN_MAX_FILE_BYTES, "--token-file", err);
    struct reader token = writer_contents(&file.contents);
    ok = ok && bearer_tokens_parse_file(&token, file.path, err) && print(token, "\n", err);
    watched_file_free(&file);
    return ok;
}

bool local_agent_print_certificate(const struct invocation *invocation, struct error *err)
{
    const struct flags *flags = &invocation->flags;
    struct credential_files files;
    struct watched_file file = {.path = files.chain};
    struct writer pem = {0};
    bool ok = credential_files_find(&files, flags, err) &&
              read_file(&file, CERTIFICATE_MAX_FILE_BYTES, "--tls-cert", err) &&
              tls_keys_extract_chain(&file, &pem, err) && print(writer_contents(&pem), "", err);
    writer_free(&pem);
    watched_file_free(&file);
    return ok;
}

/* The certificate is not verified: we send no secret, and a live agent whose certificate has
 * expired should not be killed for it. Linux takes a connection to 0.0.0.0 or :: as one to
 * loopback. */
bool local_agent_check_health(const struct invocation *invocation, struct error *err)
{
    const char *address = flags_value(&invocation->flags, FLAG_LISTEN);
    struct endpoint endpoint = {.credentials =
                                    &(struct client_credentials){.trusts_anybody = true}};
    snprintf(endpoint.url, sizeof endpoint.url, "https://%s", address);
    bool answers = transfer_check_health(&endpoint, err);
    transfer_forget(&endpoint);
    if (answers)
        return true;
    error_wrap(err, "no agent answers at %.300s", address);
    return error_append(err, "; give this command the same --listen as `clrprobe serve`");
}
