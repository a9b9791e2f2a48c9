/* What the kind `requests` reads: the app's SQL, routes and secrets, its own `when`, and a stored
 * event. */
#include "agent/kinds/kinds.h"
#include "agent/kinds/requests/echoes.h"
#include "agent/kinds/requests/request_condition.h"
#include "agent/kinds/requests/route_secrets.h"
#include "agent/kinds/requests/sql_text.h"
#include "tests/fuzz/fuzz.h"

static const struct request_event sample = {
    .figures = {.duration_ns = 5, .status = 500}, "GET", "/a/\033", "?b=1", "/a/{id}", "", "4bf9"};

/* The text serves as a route, as a path, and as a secret that it repeats. */
static void hide_secrets(struct writer *out, const char *text, const struct secret_names *rules)
{
    struct route_set routes = {0};
    route_set_add(&routes, text, rules);
    route_secrets_redact(out, text, text, rules);
    route_secrets_redact_stray(out, text, route_secrets_are_settled(text, text), &routes);
    route_set_free(&routes);
    struct echoes echoes = {0};
    echoes_add_segments(&echoes, text, "");
    echoes_hide(&echoes, out, text);
    echoes_free(&echoes);
}

static bool run_sql(struct reader input)
{
    struct secret_names rules;
    struct writer typed = {0}, out = {0};
    fuzz_require(secret_names_load(&rules, (struct reader){0}, (struct reader){0}));
    writer_bytes(&typed, input.next, input.left);
    const char *text = writer_as_text(&typed);
    bool is_utf8 = fuzz_is_utf8(reader_of(text, strlen(text)));
    for (int is_mysql = 0; is_mysql < 2; is_mysql++) {
        struct sql_secrets secrets;
        sql_text_normalize(&out, (struct sql){text, is_mysql});
        sql_text_redact(&out, (struct sql){text, is_mysql}, &rules, &secrets);
        sql_secrets_cover(&secrets, text, 1);
        sql_secrets_free(&secrets);
    }
    hide_secrets(&out, text, &rules);
    fuzz_require(!is_utf8 || fuzz_is_utf8(writer_contents(&out)));

    struct request_condition condition;
    struct error err;
    if (is_utf8 && request_condition_parse(&condition, text, &err))
        request_condition_judge(&condition, &sample);
    if (is_utf8)
        request_condition_free(&condition);
    secret_names_free(&rules);
    writer_free(&typed);
    writer_free(&out);
    return true;
}

static void seed_sql(struct writer *corpus)
{
    static const char *const texts[] = {
        "INSERT INTO \"Größe\" ([a], `token`) VALUES (@p0, E'x\\''), ($1, $t$y$t$); -- z",
        "select /* a */ 1.5e-3::int from u where ? = u.password and id in (1, :b, 'c''d')",
        "~/[area]/r%C3%A9set/{token:length(8)}/{**rest}/Größe+%2541/0f8fad5b70867728950e...",
        "$duration > 1s && !(status >= 500 || $exception.Type == A.B) && route.Contains(verb)",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_block(corpus, reader_of(texts[i], strlen(texts[i])));
}

const struct fuzz_target fuzz_sql = {"sql", run_sql, seed_sql};

static bool run_served(struct reader input)
{
    const struct kind *kind = kinds_find("requests");
    struct definitions definitions = {.types = type_table_create()};
    struct writer out = {0}, scratch = {0};
    const struct stored_event event = {1, input, &definitions, .scratch = &scratch};
    bool accepted = kind->write_event(&out, &event, FORMAT_JSON);
    if (accepted) {
        json_t *parsed = json_loadb((const char *)out.data, out.size,
                                    JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
        /* jansson takes no NUL in a key, though JSON does. */
        fuzz_require(json_is_array(json_object_get(parsed, "steps")) ||
                     strstr(writer_as_text(&out), "\\u0000"));
        json_decref(parsed);
        writer_rewind(&out, 0);
        fuzz_require(kind->write_event(&out, &event, FORMAT_TEXT));
        fuzz_require(fuzz_is_utf8(writer_contents(&out)) && !memchr(out.data, '\033', out.size));
    }
    definitions_free(&definitions);
    writer_free(&scratch);
    writer_free(&out);
    return accepted;
}

static void seed_served(struct writer *corpus)
{
    static const char causes[] = "A.Failure\0why\033";
    struct writer seed = {0}, parameters = {0};
    writer_string(&parameters, "@p0");
    writer_block(&parameters, reader_of(&(uint8_t){VALUE_NULL}, 1));
    request_event_encode(&seed, &sample);
    for (uint8_t i = 0; i < 7; i++) {
        uint8_t type = (uint8_t)MAX_OF(i - 2, STEP_SQL);
        struct request_step step = {{i, 1, .type = type}, .texts = {"a\n\033", "b", "c"}};
        step.details = type == STEP_SQL ? writer_contents(&parameters) : step.details;
        step.causes = i > 2 ? reader_of(causes, sizeof causes) : step.causes;
        request_step_encode(&seed, &step);
    }
    fuzz_add_seed(corpus, &seed);
    writer_free(&parameters);
}

const struct fuzz_target fuzz_served = {"served", run_served, seed_served};
