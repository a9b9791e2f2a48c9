#include "agent/cli/agents.h"

#include "agent/cli/field_flags.h"
#include "agent/cli/folder_agent.h"
#include "agent/cli/service.h"
#include "agent/cli/terminal.h"
#include "agent/cli/wording.h"
#include "agent/support/document.h"
#include "agent/support/file.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

struct agents {
    struct endpoints endpoints;
    struct folder_agent folder_agent;
    struct client_credentials credentials;
    struct credential_files files;
    struct writer token;
};

static bool read_token(struct agents *agents, struct error *err)
{
    struct writer file = {0};
    bool is_read = file_read(agents->files.token, TOKEN_MAX_FILE_BYTES, &file, err);
    struct reader token = writer_contents(&file);
    is_read = is_read && bearer_tokens_parse_file(&token, agents->files.token, err);
    writer_bytes(&agents->token, token.next, token.left);
    writer_free(&file);
    agents->credentials.token = writer_as_text(&agents->token);
    return is_read || error_append(err, "; --agent needs --token-file, with what `clrprobe token` "
                                        "prints beside that agent");
}

/* The data folder's token goes only to an agent that has the folder's own certificate. */
static bool find_credentials(struct agents *agents, const struct flags *flags, struct error *err)
{
    const char *ca_file = flags_value(flags, FLAG_CA_FILE);
    const char *token_file = flags_value(flags, FLAG_TOKEN_FILE);
    struct error ignored;
    bool has_files = credential_files_find(&agents->files, flags, &ignored);
    if (!token_file && (ca_file || !has_files))
        return error_set(err, ERR_INVALID, "--agent needs --token-file, with that agent's token");
    if (token_file && !file_make_absolute(agents->files.token, token_file, err))
        return false;
    bool has_certificate = has_files && access(agents->files.chain, R_OK) == 0;
    agents->credentials = (struct client_credentials){
        .ca_file = ca_file || !has_certificate ? ca_file : agents->files.chain,
        .trusts_system = token_file && !ca_file,
        .certificate = flags_value(flags, FLAG_CLIENT_CERT),
        .key = flags_value(flags, FLAG_CLIENT_KEY)};
    return read_token(agents, err);
}

static bool open_agents(struct agents *agents, const struct flags *flags, struct error *err)
{
    const struct string_list *urls = &flags->values[FLAG_AGENT];
    for (size_t i = 0; i < urls->count; i++)
        if (!endpoints_add(&agents->endpoints, urls->items[i], &agents->credentials, err))
            return false;
    if (urls->count > 0)
        return find_credentials(agents, flags, err);
    struct endpoint endpoint;
    if (!folder_agent_open(&agents->folder_agent, flags, &endpoint, err)) {
        err->kind = ERR_UNSUPPORTED; /* a folder's fault is none of the command line's */
        return false;
    }
    vector_add(&agents->endpoints, endpoint);
    return !agents->endpoints.failed || error_out_of_memory(err);
}

static void close_agents(struct agents *agents)
{
    FOR_EACH (endpoint, &agents->endpoints)
        transfer_forget(endpoint);
    vector_free(&agents->endpoints);
    folder_agent_close(&agents->folder_agent);
    writer_free(&agents->token);
}

static bool refuse_setting(const char *name, const json_t *in_force, struct error *err)
{
    struct writer value = {0};
    if (in_force)
        document_write(&value, in_force, JSON_ENCODE_ANY);
    const struct field field = {.name = name};
    error_set(err, ERR_UNSUPPORTED,
              "%s is a setting of the agent, and the one that is running has %s; leave it out, or "
              "restart that agent with it",
              field_flags_name(&field).text, in_force ? writer_as_text(&value) : "none");
    writer_free(&value);
    return false;
}

/* A command that asks for more redaction, or for other processes, must not go on without them. */
static bool check_settings(const struct flags *flags, struct endpoint *endpoint, struct error *err)
{
    const struct agent_options options = service_options(flags);
    json_t *wanted = document_checked(agent_settings_of(&options), err);
    bool has_any = json_object_size(wanted) > 0;
    json_t *info = has_any ? transfer_fetch_json(endpoint, "/v1/info", NULL, err) : NULL;
    bool agree = wanted && (!has_any || info);
    const char *name;
    json_t *value;
    json_object_foreach (wanted, name, value) {
        const json_t *in_force = json_object_get(json_object_get(info, "settings"), name);
        agree = agree && (json_equal(value, in_force) || refuse_setting(name, in_force, err));
    }
    json_decref(wanted);
    json_decref(info);
    return agree;
}

struct worker {
    const struct question *question;
    struct answer *answer;
    pthread_t thread;
    bool is_started;
};

static bool is_excused(const struct question *question, const struct answer *answer)
{
    return question->may_be_absent && answer->failure.kind == ERR_NOT_FOUND;
}

static void *work(void *argument)
{
    const struct worker *worker = argument;
    const struct question *question = worker->question;
    struct answer *answer = worker->answer;
    answer->has_failed =
        !check_settings(&question->invocation->flags, answer->endpoint, &answer->failure) ||
        !question->ask(question, answer, &answer->failure);
    if (answer->has_failed && question->count > 1 && !is_excused(question, answer))
        wording_print_error(question->invocation, answer->endpoint->name, &answer->failure);
    return NULL;
}

static bool ask_all(struct question *question, struct endpoint *endpoints, struct error *err)
{
    struct worker *workers = calloc(question->count, sizeof *workers);
    question->answers = calloc(question->count, sizeof *question->answers);
    bool started = (workers && question->answers) || error_out_of_memory(err);
    for (size_t i = 0; started && i < question->count; i++)
        question->answers[i].endpoint = &endpoints[i];
    for (size_t i = 0; started && i < question->count; i++) {
        workers[i] = (struct worker){question, &question->answers[i], .is_started = true};
        if (pthread_create(&workers[i].thread, NULL, work, &workers[i]) != 0) {
            workers[i].is_started = false;
            work(&workers[i]);
        }
    }
    for (size_t i = 0; started && i < question->count; i++)
        if (workers[i].is_started)
            pthread_join(workers[i].thread, NULL);
    free(workers);
    terminal_show_progress("");
    return started;
}

static bool judge(const struct question *question, struct error *err)
{
    size_t failed = 0, excused = 0, invalid = 0;
    for (size_t i = 0; i < question->count; i++) {
        const struct answer *answer = &question->answers[i];
        failed += answer->has_failed;
        excused += answer->has_failed && is_excused(question, answer);
        invalid += answer->has_failed && answer->failure.kind == ERR_INVALID;
    }
    bool is_remote = question->invocation->flags.values[FLAG_AGENT].count > 0;
    if (failed == excused && failed < question->count)
        return true;
    if (question->count > 1 && excused < question->count)
        return error_set(err, invalid == question->count ? ERR_INVALID : ERR_UNSUPPORTED,
                         "%zu of %zu agents failed", failed - excused, question->count);
    const struct answer *first = question->answers;
    wording_print_error(question->invocation,
                        is_remote && question->count == 1 ? first->endpoint->name : NULL,
                        &first->failure);
    return error_set(err, first->failure.kind, "%s", "");
}

static bool has_any_document(const struct question *question)
{
    for (size_t i = 0; i < question->count; i++)
        if (question->answers[i].document)
            return true;
    return false;
}

bool agents_ask(struct question *question, struct error *err)
{
    struct agents agents = {0};
    bool answered = open_agents(&agents, &question->invocation->flags, err);
    question->count = agents.endpoints.count;
    if (answered && question->needs_one_agent && question->count > 1)
        answered = error_set(err, ERR_INVALID, "an export holds one capture, so name one --agent");
    answered =
        answered &&
        (curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK || error_out_of_memory(err)) &&
        ask_all(question, agents.endpoints.at, err) &&
        (!question->present || !has_any_document(question) || question->present(question, err)) &&
        judge(question, err);
    for (size_t i = 0; question->answers && i < question->count; i++) {
        json_decref(question->answers[i].document);
        writer_free(&question->answers[i].body);
    }
    free(question->answers);
    close_agents(&agents);
    return answered;
}

void agents_write_mark(struct writer *out, const struct question *question,
                       const struct answer *answer)
{
    if (question->count > 1)
        writer_format(out, "[%s] ", answer->endpoint->name);
}

json_t *agents_failures(const struct question *question)
{
    json_t *failures = json_array();
    for (size_t i = 0; i < question->count; i++) {
        const struct answer *answer = &question->answers[i];
        if (answer->has_failed && !is_excused(question, answer))
            failures =
                document_append(failures, json_pack("{s:s, s:s}", "agent", answer->endpoint->name,
                                                    "error", answer->failure.detail));
    }
    return failures;
}
