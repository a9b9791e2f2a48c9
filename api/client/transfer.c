#include "api/client/transfer.h"

#include "agent/render/members.h"
#include "profiler/shared/base/clock.h"

#include <strings.h>

enum {
    ASK_AFTER_MS = 2000,
    GIVE_UP_AFTER_S = 120, /* a stream sends something every 20 s, and no route takes this long */
    MAX_PROBLEM_BYTES = 64 << 10,
};

static long status_of(const struct transfer *transfer)
{
    long status = 0;
    curl_easy_getinfo(transfer->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t take_header(char *line, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    static const char location[] = "Location: /v1/captures/";
    size_t skipped = strlen(location);
    if (size * count > skipped && strncasecmp(line, location, skipped) == 0)
        snprintf(transfer->capture_id, sizeof transfer->capture_id, "%.*s",
                 (int)(size * count - skipped), line + skipped);
    transfer->capture_id[strcspn(transfer->capture_id, "\r\n")] = '\0';
    transfer->has_begun |= line[0] == '\r' && status_of(transfer) / 100 == 2;
    transfer->silent_ns = transfer->asked_ns = 0;
    return size * count;
}

static size_t take_body(char *bytes, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    struct writer *out = transfer->has_begun ? &transfer->body : &transfer->problem;
    writer_bytes(out, bytes, size * count);
    transfer->silent_ns = transfer->asked_ns = 0;
    return out->failed || transfer->problem.size > MAX_PROBLEM_BYTES ? 0 : size * count;
}

static void set_credentials(CURL *easy, const struct client_credentials *credentials)
{
    curl_easy_setopt(easy, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, credentials->trusts_anybody ? 0L : 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, credentials->trusts_anybody ? 0L : 2L);
    if (credentials->ca_file || !credentials->trusts_system)
        curl_easy_setopt(easy, CURLOPT_CAINFO, credentials->ca_file);
    if (!credentials->trusts_system)
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, credentials->certificate);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, credentials->key);
    if (credentials->token) {
        curl_easy_setopt(easy, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
        curl_easy_setopt(easy, CURLOPT_XOAUTH2_BEARER, credentials->token);
    }
}

/* The URL keeps the host's name, so the certificate is checked against that. */
static bool set_destination(struct transfer *transfer, const char *path)
{
    struct endpoint *endpoint = transfer->endpoint;
    struct writer text = {0};
    writer_format(&text, "%s%s", endpoint->url, path);
    bool is_set = curl_easy_setopt(transfer->easy, CURLOPT_URL, writer_as_text(&text)) == CURLE_OK;
    if (*endpoint->address) {
        writer_rewind(&text, 0);
        writer_format(&text, "::%s:", endpoint->address);
        transfer->connect_to = curl_slist_append(NULL, writer_as_text(&text));
        is_set = is_set && transfer->connect_to;
        curl_easy_setopt(transfer->easy, CURLOPT_CONNECT_TO, transfer->connect_to);
    }
    is_set = is_set && !text.failed;
    writer_free(&text);
    if (*endpoint->socket_path)
        curl_easy_setopt(transfer->easy, CURLOPT_UNIX_SOCKET_PATH, endpoint->socket_path);
    curl_easy_setopt(transfer->easy, CURLOPT_PROXY, "");
    return is_set;
}

bool transfer_open(struct transfer *transfer, struct endpoint *endpoint, const char *path,
                   const char *body, struct error *err)
{
    *transfer = (struct transfer){
        .endpoint = endpoint, .multi = curl_multi_init(), .easy = curl_easy_init()};
    if (!endpoint->connections && (endpoint->connections = curl_share_init()))
        curl_share_setopt(endpoint->connections, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
    CURL *easy = transfer->easy;
    if (!transfer->multi || !easy || !set_destination(transfer, path))
        return error_out_of_memory(err);
    if (endpoint->credentials)
        set_credentials(easy, endpoint->credentials);
    if (body)
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(easy, CURLOPT_SHARE, endpoint->connections);
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "clrprobe/" CLRPROBE_VERSION);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->cause);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    return curl_multi_add_handle(transfer->multi, easy) == CURLM_OK || error_out_of_memory(err);
}

void transfer_close(struct transfer *transfer)
{
    if (transfer->multi && transfer->easy)
        curl_multi_remove_handle(transfer->multi, transfer->easy);
    curl_easy_cleanup(transfer->easy);
    curl_multi_cleanup(transfer->multi);
    curl_slist_free_all(transfer->connect_to);
    writer_free(&transfer->body);
    writer_free(&transfer->problem);
    *transfer = (struct transfer){0};
}

void transfer_forget(struct endpoint *endpoint)
{
    curl_share_cleanup(endpoint->connections);
    endpoint->connections = NULL;
}

static void take_place(struct endpoint *endpoint, const json_t *at, struct error *err)
{
    snprintf(endpoint->wrong_field, sizeof endpoint->wrong_field, "%s", member_text(at, "field"));
    err->place = (struct error_place){
        .field = endpoint->wrong_field,
        .column = (unsigned)member_count(at, "column"),
        .length = (unsigned)member_count(at, "length"),
        .item = json_object_get(at, "item") ? (int)member_count(at, "item") : -1};
}

static bool fail_with_problem(struct transfer *transfer, struct error *err)
{
    long status = status_of(transfer);
    enum error_kind kind = status == 400   ? ERR_INVALID
                           : status == 404 ? ERR_NOT_FOUND
                                           : ERR_UNSUPPORTED;
    json_t *problem = json_loads(writer_as_text(&transfer->problem), 0, NULL);
    if (*member_text(problem, "detail"))
        error_set(err, kind, "%s", member_text(problem, "detail"));
    else
        error_set(err, ERR_UNSUPPORTED, "the reply has the status %ld, and is not an agent's",
                  status);
    if (json_object_get(problem, "at"))
        take_place(transfer->endpoint, json_object_get(problem, "at"), err);
    json_decref(problem);
    return false;
}

static bool fail_with_code(const struct transfer *transfer, CURLcode code, struct error *err)
{
    const char *cause = *transfer->cause ? transfer->cause : curl_easy_strerror(code);
    switch (code) {
    case CURLE_COULDNT_CONNECT:
        return error_set(err, ERR_UNSUPPORTED,
                         "cannot connect, so the agent is down or out of reach");
    case CURLE_OPERATION_TIMEDOUT:
        return error_set(err, ERR_TIMEOUT, "the agent did not answer within %d s",
                         TRANSFER_ANSWER_MS / 1000);
    case CURLE_PEER_FAILED_VERIFICATION:
        return error_set(err, ERR_UNSUPPORTED,
                         "%s; give --ca-file the certificate that `clrprobe cert` prints there, "
                         "which must hold the name in --agent (see --tls-name)",
                         cause);
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
        return error_set(err, ERR_UNSUPPORTED, "the connection to the agent was lost (%s)", cause);
    default:
        return error_set(err, ERR_UNSUPPORTED, "%s", cause);
    }
}

/* Does what needs no waiting. */
static bool perform(struct transfer *transfer, struct error *err)
{
    int count;
    if (curl_multi_perform(transfer->multi, &count) != CURLM_OK)
        return error_out_of_memory(err);
    const CURLMsg *end = curl_multi_info_read(transfer->multi, &count);
    if (!end)
        return true;
    transfer->has_ended = true;
    if (!transfer->has_begun && status_of(transfer) >= 300)
        return fail_with_problem(transfer, err);
    return end->data.result == CURLE_OK || fail_with_code(transfer, end->data.result, err);
}

static bool wait_and_perform(struct transfer *transfer, int wait_ms, struct error *err)
{
    int64_t begin_ns = clock_monotonic_ns();
    curl_multi_poll(transfer->multi, NULL, 0, wait_ms, NULL);
    transfer->silent_ns += MIN_OF(clock_monotonic_ns() - begin_ns, wait_ms * NS_PER_MS);
    return perform(transfer, err);
}

bool transfer_check_health(struct endpoint *endpoint, struct error *err)
{
    struct transfer transfer;
    bool answers = transfer_open(&transfer, endpoint, "/healthz", NULL, err);
    if (answers)
        curl_easy_setopt(transfer.easy, CURLOPT_TIMEOUT_MS, (long)TRANSFER_ANSWER_MS);
    while (answers && !transfer.has_ended)
        answers = wait_and_perform(&transfer, TRANSFER_ANSWER_MS, err);
    transfer_close(&transfer);
    return answers;
}

bool transfer_advance(struct transfer *transfer, int wait_ms, struct error *err)
{
    if (!wait_and_perform(transfer, wait_ms, err))
        return false;
    if (transfer->has_ended || transfer->silent_ns - transfer->asked_ns < ASK_AFTER_MS * NS_PER_MS)
        return true;
    transfer->asked_ns = transfer->silent_ns;
    if (transfer->silent_ns > GIVE_UP_AFTER_S * NS_PER_S)
        return error_set(err, ERR_TIMEOUT, "the agent has sent nothing for %d s", GIVE_UP_AFTER_S);
    /* An agent that is shutting down takes no new connection, but still ends this reply. */
    return transfer_check_health(transfer->endpoint, err) || err->kind != ERR_TIMEOUT;
}

static bool finish(struct transfer *transfer, struct error *err)
{
    while (!transfer->has_ended)
        if (!transfer_advance(transfer, ASK_AFTER_MS, err))
            return false;
    return true;
}

bool transfer_delete(struct endpoint *endpoint, const char *path, struct error *err)
{
    struct transfer transfer;
    bool is_open = transfer_open(&transfer, endpoint, path, NULL, err);
    if (is_open)
        curl_easy_setopt(transfer.easy, CURLOPT_CUSTOMREQUEST, "DELETE");
    bool is_deleted = is_open && finish(&transfer, err);
    transfer_close(&transfer);
    return is_deleted;
}

bool transfer_fetch(struct endpoint *endpoint, const char *path, const char *body,
                    struct writer *reply, struct error *err)
{
    struct transfer transfer;
    bool fetched = transfer_open(&transfer, endpoint, path, body, err) && finish(&transfer, err);
    writer_free(reply);
    *reply = transfer.body;
    transfer.body = (struct writer){0};
    transfer_close(&transfer);
    return fetched;
}

json_t *transfer_fetch_json(struct endpoint *endpoint, const char *path, const char *body,
                            struct error *err)
{
    struct writer reply = {0};
    json_t *json = NULL;
    if (transfer_fetch(endpoint, path, body, &reply, err)) {
        json = json_loads(writer_as_text(&reply), 0, NULL);
        if (!json_is_object(json)) {
            json_decref(json);
            json = NULL;
            error_set(err, ERR_UNSUPPORTED, "the reply is not an agent's, as it is no JSON object");
        }
    }
    writer_free(&reply);
    return json;
}

void transfer_escape(struct writer *out, const char *text)
{
    char *escaped = curl_easy_escape(NULL, text, 0);
    out->failed |= !escaped;
    writer_text(out, escaped ? escaped : "");
    curl_free(escaped);
}
