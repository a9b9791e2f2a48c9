#include "agent/cli/serve.h"

#include "agent/cli/data_folder.h"
#include "agent/cli/service.h"

#include <stdio.h>
#include <unistd.h>

/* What `serve` prints once it listens: its address, and a curl command that works as it stands. */

/* As one word for a POSIX shell. */
static void write_word(struct writer *out, const char *text)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/.:_-";
    const char *quote = text[strspn(text, plain)] ? "'" : "";
    writer_text(out, quote);
    for (; *text; text++) {
        if (*text == '\'')
            writer_text(out, "'\\''");
        else
            writer_u8(out, (uint8_t)*text);
    }
    writer_text(out, quote);
}

struct address {
    char text[TLS_NAME_BYTES + 64];
};

static struct address spell(const char *before, const char *host, unsigned port, const char *after)
{
    struct address address;
    bool ipv6 = strchr(host, ':');
    snprintf(address.text, sizeof address.text, "%s%s%s%s:%u%s", before, ipv6 ? "[" : "", host,
             ipv6 ? "]" : "", port, after);
    return address;
}

/* A certificate that the operator gave may be only for names that lead elsewhere, or nowhere. */
static void write_target(struct writer *out, const struct listener *listener,
                         struct credentials *credentials)
{
    char name[TLS_NAME_BYTES];
    struct tls_keys *keys = credentials_tls_keys(credentials);
    tls_keys_choose_name(keys, listener->host, name);
    tls_keys_release(keys);
    if (strcmp(name, listener->host) != 0) {
        struct address real = spell("::", listener->host, listener->port, "");
        writer_text(out, "--connect-to ");
        write_word(out, real.text);
        writer_u8(out, ' ');
    }
    struct address url = spell("https://", name, listener->port, "/v1/processes");
    write_word(out, url.text);
}

static void greeting_print(const struct listener *listener, const struct credential_paths *paths,
                           struct credentials *credentials)
{
    struct writer out = {0};
    struct address page = spell("https://", listener->host, listener->port, "");
    writer_format(&out, "clrprobe " CLRPROBE_VERSION " is listening on %s\n", page.text);
    writer_text(&out, "Open that address in a browser, and paste the token from ");
    write_word(&out, paths->tokens[SCOPE_FULL]);
    writer_text(&out, ".\nTo list the .NET processes that it sees:\n\n  curl --cacert ");
    write_word(&out, paths->chain);
    if (paths->client_authorities)
        writer_text(&out, " --cert CLIENT_CERT --key CLIENT_KEY");
    writer_text(&out, " -H \"Authorization: Bearer $(cat ");
    write_word(&out, paths->tokens[SCOPE_FULL]);
    writer_text(&out, ")\" ");
    write_target(&out, listener, credentials);
    printf("%s\n\n", writer_as_text(&out));
    fflush(stdout);
    writer_free(&out);
}

bool serve_run(const struct invocation *invocation, struct error *err)
{
    const struct flags *flags = &invocation->flags;
    char data_folder[PATH_MAX];
    struct listener listener;
    if (!listener_open(&listener, flags_value(flags, FLAG_LISTEN), err))
        return false;
    if (!data_folder_prepare(flags_value(flags, FLAG_DATA_DIR), data_folder, err)) {
        close(listener.fd);
        return false;
    }
    struct service service;
    bool started = service_start(&service, flags, data_folder, listener, err);
    if (started) {
        greeting_print(&service.listener, &service.files.paths, service.credentials);
        service_run(&service);
    }
    service_stop(&service);
    return started;
}
