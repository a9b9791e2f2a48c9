#include "api/security/access_control.h"

#include "agent/support/log.h"
#include "profiler/shared/base/clock.h"

static bool check_certificate(struct access_control *access_control, struct caller *caller,
                              struct error *err)
{
    struct tls_keys *keys = credentials_tls_keys(access_control->credentials);
    bool ok = tls_keys_verify_client(keys, caller->session, caller->subject, err);
    tls_keys_release(keys);
    return ok;
}

/* Returns how many there have been in this minute. */
static uint64_t count_wrong_token(struct access_control *access_control)
{
    pthread_mutex_lock(&access_control->lock);
    if (clock_monotonic_ns() >= access_control->minute_end_ns) {
        access_control->minute_end_ns = clock_deadline_ns(60 * 1000);
        access_control->wrong_tokens = 0;
    }
    uint64_t count = ++access_control->wrong_tokens;
    pthread_mutex_unlock(&access_control->lock);
    return count;
}

/* It logs two lines a minute at most, so that a stranger can't fill the log. */
static bool refuse_wrong_token(struct access_control *access_control, const struct caller *caller,
                               struct error *err)
{
    uint64_t count = count_wrong_token(access_control);
    if (count == 1)
        log_line("%s sent a wrong token", caller->address);
    if (count == GATE_WRONG_TOKENS_PER_MINUTE + 1)
        log_line("more than %d wrong tokens came within a minute, the last from %s",
                 GATE_WRONG_TOKENS_PER_MINUTE, caller->address);
    if (count > GATE_WRONG_TOKENS_PER_MINUTE)
        return error_set(err, ERR_BUSY,
                         "the token is wrong, like too many others in this minute; the right one "
                         "still works");
    return error_set(err, ERR_UNAUTHORIZED,
                     "the token is wrong; `clrprobe token` prints the right one");
}

static bool check_scope(enum scope scope, enum access needed, struct error *err)
{
    if (needed == ACCESS_NOBODY)
        return error_set(err, ERR_FORBIDDEN, "no token opens this route");
    if (scope == SCOPE_METRICS && needed != ACCESS_METRICS)
        return error_set(err, ERR_FORBIDDEN,
                         "the metrics token opens only /metrics; use the read or the full token");
    if (scope == SCOPE_READ && needed == ACCESS_CONTROL)
        return error_set(err, ERR_FORBIDDEN,
                         "the read token can change nothing; use the full token");
    return true;
}

/* Such a user can read the token's file and the results, so a token would add nothing. */
static bool admit_local(struct caller *caller, enum access needed, struct error *err)
{
    if (!caller->is_own_user)
        return error_set(err, ERR_FORBIDDEN,
                         "only the agent's user and root may use its socket; run the command as "
                         "one of them, or give it --agent and --token-file");
    caller->scope = SCOPE_FULL;
    return check_scope(caller->scope, needed, err);
}

bool access_control_admit(struct access_control *access_control, struct caller *caller,
                          const char *authorization, enum access needed, struct error *err)
{
    caller->scope = SCOPE_NONE;
    if (needed == ACCESS_LIVENESS)
        return true;
    if (!caller->session)
        return admit_local(caller, needed, err);
    if (!check_certificate(access_control, caller, err))
        return false;
    if (needed == ACCESS_PUBLIC)
        return true;

    struct reader token = bearer_tokens_parse_header(authorization);
    if (token.left == 0)
        return error_set(err, ERR_UNAUTHORIZED,
                         "the token is missing; send the header \"Authorization: Bearer TOKEN\", "
                         "with the token that `clrprobe token` prints");
    struct tokens tokens = credentials_tokens(access_control->credentials);
    caller->scope = bearer_tokens_find(&tokens, token);
    if (caller->scope == SCOPE_NONE)
        return refuse_wrong_token(access_control, caller, err);
    return check_scope(caller->scope, needed, err);
}
