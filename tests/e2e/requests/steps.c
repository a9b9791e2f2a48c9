/* What a request did: its queries, its outgoing calls and its logs. */
#include "tests/e2e/requests/checks.h"

static const char *const providers[] = {"npgsql", "sqlite", "mysql"};

/* Each is sent once, whichever method of DbCommand runs it. */
#define COMMANDS                                                                                   \
    "[{'text':'SELECT @value AS scalar','parameters':{'@value':1}},"                               \
    "{'text':'SELECT @value AS scalar_async','parameters':{'@value':'rye'}},"                      \
    "{'text':'SELECT @value AS non_query','parameters':{'@value':2.5}},"                           \
    "{'text':'SELECT @value AS non_query_async','parameters':{'@value':true}},"                    \
    "{'text':'SELECT @value AS reader','parameters':{'@value':1099511627776}},"                    \
    "{'text':'SELECT @value AS reader_async','parameters':{'@value':null}},"                       \
    "{'text':'SELECT @loaf AS dapper','parameters':{'loaf':'spelt'}}]"

static json_t *queries_at(struct outcome outcome, const char *provider, const char *use)
{
    return steps_of(outcome_event(outcome, "/sql/%s/%s", provider, use), "sql");
}

static void check_batch(json_t *steps)
{
    assert_json_has(steps, "",
                    "[{'text':'SELECT @one AS batch_one; SELECT @two AS batch_two',"
                    "'parameters':{'@one':'one','@two of statement 2':'two'}}]");
}

/* Providers differ in how they begin a transaction, and in the case of these words. */
static void check_transactions(json_t *steps)
{
    const char *rest = doc_dump(steps);
    for (const char *const *word = LIST("AS kept", "COMMIT", "AS undone", "ROLLBACK"); *word;
         word++) {
        const char *found = strcasestr(rest, *word);
        if (!found || strcasestr(found + 1, *word))
            failf("expected %s once, and in its turn, in %s", *word, doc_dump(steps));
        rest = found;
    }
}

/* `reply` lists the messages that the app caught. */
static void check_failures(json_t *steps, json_t *reply)
{
    json_t *messages = doc_parse(doc_text(reply, "body"));
    assert_int_equal(json_array_size(steps), json_array_size(messages));
    for (size_t i = 0; i < json_array_size(steps); i++)
        assert_string_equal(doc_text(json_array_get(steps, i), "exception.message"),
                            json_string_value(json_array_get(messages, i)));
}

static void check_sql_client(json_t *steps, json_t *reply)
{
    check_failures(steps, reply);
    assert_json_has(steps, "",
                    "[{'text':'SELECT @value AS reader','parameters':{'@value':1}},"
                    "{'text':'SELECT @value AS reader_async','parameters':{'@value':2}},"
                    "{'text':'SELECT @value AS non_query','parameters':{'@value':3}},"
                    "{'text':'SELECT @value AS non_query_async','parameters':{'@value':4}},"
                    "{'text':'SELECT @value AS scalar','parameters':{'@value':5}},"
                    "{'text':'SELECT @value AS scalar_async','parameters':{'@value':6}}]");
}

static json_t *use_provider(const struct host *host, const char *provider, const char *use)
{
    json_t *reply = host_get(host, "/sql/%s/%s", provider, use);
    assert_json(reply, "status", "200");
    return reply;
}

void show_queries(const struct scene *scene)
{
    struct capture *capture = scene_capture(scene, "");
    json_t *failures[COUNT_OF(providers)];
    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        use_provider(scene->off, providers[i], "commands");
        use_provider(scene->off, providers[i], "transactions");
        failures[i] = use_provider(scene->off, providers[i], "failures");
    }
    /* SQLite's provider has no batches. */
    use_provider(scene->off, "npgsql", "batch");
    use_provider(scene->off, "mysql", "batch");
    json_t *closed = host_get(scene->off, "/sql/closed");
    struct outcome outcome = scene_finish(scene, capture, 3 * COUNT_OF(providers) + 3);

    for (size_t i = 0; i < COUNT_OF(providers); i++) {
        assert_json_has(queries_at(outcome, providers[i], "commands"), "", COMMANDS);
        check_transactions(queries_at(outcome, providers[i], "transactions"));
        json_t *failed = queries_at(outcome, providers[i], "failures");
        assert_json_has(failed, "",
                        "[{'text':'SELECT * FROM missing_first'},"
                        "{'text':'SELECT 1; SELECT * FROM missing_later'}]");
        check_failures(failed, failures[i]);
    }
    check_batch(queries_at(outcome, "npgsql", "batch"));
    check_batch(queries_at(outcome, "mysql", "batch"));
    check_sql_client(steps_of(outcome_event(outcome, "/sql/closed"), "sql"), closed);
}

/* Each hop of a redirect is a call. */
void show_outgoing_calls(const struct scene *scene)
{
    const char *url = scene->bakery->neighbour_url;
    struct capture *capture = scene_capture(scene, "");
    const char *failure = doc_text(host_get(scene->console, "/call/each"), "body");
    struct outcome outcome = scene_finish(scene, capture, 1);

    assert_json_has(steps_of(outcome_event(outcome, "/call/each"), "http"), "",
                    "[{'verb':'POST','url':'%s/status/201','status':201},"
                    "{'verb':'DELETE','url':'%s/status/503','status':503},"
                    "{'verb':'GET','url':'%s/redirect','status':302},"
                    "{'verb':'GET','url':'%s/echo/moved','status':200},"
                    "{'verb':'PUT','url':'%s/hang-up',"
                    "'exception':{'type':'System.Net.Http.HttpRequestException','message':'%s'}}]",
                    url, url, url, url, url, failure);
    for (const char *const *row =
             LIST("'POST','count':1,'failures':0", "'DELETE','count':1,'failures':1",
                  "'GET','count':2,'failures':0", "'PUT','count':1,'failures':1");
         *row; row++)
        doc_select(outcome.report, "http", "{'verb':%s}", *row);
}

/* Not those that are disabled, and each once, however many providers write it. */
#define LOGS                                                                                       \
    "[{'level':'Information','category':'Bakery.Logs','message':'Plain text'},"                    \
    "{'level':'Information','category':'Bakery.Logs','message':'Formatted 1 of rye in {braces}'}," \
    "{'level':'Warning','category':'Bakery.Logs','message':'Defined 3 of spelt'},"                 \
    "{'level':'Error','category':'Bakery.Logs','message':'Generated 4 of barley'},"                \
    "{'level':'Information','category':'Bakery.Logs','message':'Reordered 5 of wheat'},"           \
    "{'level':'Critical','category':'Own','message':'Failed after 7'}]"

void show_logs(const struct scene *scene)
{
    struct capture *capture = scene_capture(scene, "");
    for (size_t i = 0; i < COUNT_OF(scene->hosts); i++)
        host_get(scene->hosts[i], "/logs?%s", scene->hosts[i]->logging);
    struct outcome outcome = scene_finish(scene, capture, COUNT_OF(scene->hosts));

    assert_json(doc_select(outcome.events, "", "{'query':'?Off'}"), "steps", "[]");
    for (const char *const *logging = LIST("Console", "Serilog", "Both"); *logging; logging++)
        assert_json_has(doc_select(outcome.events, "", "{'query':'?%s'}", *logging), "steps", LOGS);

    /* The messages are those that the app wrote. */
    const char *written = fixture_read_file(textf("%s/Serilog.log", scene->bakery->log_folder));
    size_t index;
    json_t *step;
    json_array_foreach (doc_make(LOGS), index, step)
        assert_contains(written,
                        textf(" %s: %s\n", doc_text(step, "category"), doc_text(step, "message")));
}
