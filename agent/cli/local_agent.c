#include "agent/cli/local_agent.h"

#include "agent/cli/credential_files.h"
#include "api/http/health_check.h"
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

bool local_agent_print_token(const struct flags *flags, struct error *err)
{
    struct credential_files files;
    struct watched_file file = {.path = files.token};
    bool ok = credential_files_find(&files, flags, err) &&
              read_file(&file, TOKEN_MAX_FILE_BYTES, "--token-file", err);
    struct reader token = writer_contents(&file.contents);
    ok = ok && bearer_tokens_parse_file(&token, file.path, err) && print(token, "\n", err);
    watched_file_free(&file);
    return ok;
}

bool local_agent_print_certificate(const struct flags *flags, struct error *err)
{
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

bool local_agent_check_health(const struct flags *flags, struct error *err)
{
    const char *address = flags_value(flags, FLAG_LISTEN);
    if (health_check(address, err))
        return true;
    if (err->kind == ERR_INVALID)
        return false;
    error_wrap(err, "no agent answers at %.300s", address);
    return error_append(err, "; give this command the same --listen as `clrprobe serve`");
}
