#include "api/http/health_check.h"

#include "api/http/listener.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/reader.h"

#include <gnutls/gnutls.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 5000
};

/* True if the call that gave `code` should be made again. */
static bool again(gnutls_session_t session, ssize_t code, int64_t deadline_ns)
{
    if (code != GNUTLS_E_AGAIN && code != GNUTLS_E_INTERRUPTED)
        return false;
    struct pollfd socket = {.fd = gnutls_transport_get_int(session),
                            .events = gnutls_record_get_direction(session) ? POLLOUT : POLLIN};
    return clock_monotonic_ns() < deadline_ns && poll(&socket, 1, clock_ms_until(deadline_ns)) != 0;
}

static bool ask(gnutls_session_t session, int64_t deadline_ns, struct error *err)
{
    static const char request[] = "GET /healthz HTTP/1.0\r\n\r\n";
    char reply[1024] = "";
    ssize_t code;
    do
        code = gnutls_handshake(session);
    while (again(session, code, deadline_ns));
    for (bool more = code >= 0; more; more = again(session, code, deadline_ns))
        code = gnutls_record_send(session, request, strlen(request));
    for (bool more = code >= 0; more; more = again(session, code, deadline_ns))
        code = gnutls_record_recv(session, reply, sizeof reply - 1);

    if (code == GNUTLS_E_AGAIN)
        return error_set(err, ERR_TIMEOUT, "nothing came within %d s", TIMEOUT_MS / 1000);
    if (code < 0)
        return error_set(err, ERR_UNSUPPORTED, "TLS failed (%s)", gnutls_strerror((int)code));
    return starts_with(reply + strlen("HTTP/1.x"), " 200 ") ||
           error_set(err, ERR_UNSUPPORTED, "the reply was \"%.*s\"", (int)strcspn(reply, "\r\n"),
                     reply);
}

/* The certificate is not verified: we send no secret, and a live agent whose certificate has
 * expired should not be killed for it. */
bool health_check(const char *address, struct error *err)
{
    int64_t deadline_ns = clock_deadline_ns(TIMEOUT_MS);
    int fd = listener_connect(address, deadline_ns, err);
    if (fd < 0)
        return false;
    gnutls_certificate_credentials_t credentials = NULL;
    gnutls_session_t session = NULL;
    bool ok = (gnutls_certificate_allocate_credentials(&credentials) == 0 &&
               gnutls_init(&session, GNUTLS_CLIENT | GNUTLS_NONBLOCK | GNUTLS_NO_SIGNAL) == 0 &&
               gnutls_set_default_priority(session) == 0 &&
               gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials) == 0) ||
              error_out_of_memory(err);
    if (ok) {
        gnutls_transport_set_int(session, fd);
        ok = ask(session, deadline_ns, err);
    }
    gnutls_deinit(session);
    if (credentials)
        gnutls_certificate_free_credentials(credentials);
    close(fd);
    return ok;
}
