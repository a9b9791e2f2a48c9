/* An EventPipe stream through the kind `counters`, and one of its stored events. */
#include "agent/kinds/counters/counter_report.h"
#include "agent/kinds/kinds.h"
#include "agent/sources/eventpipe/session.h"
#include "tests/fuzz/fuzz.h"

static bool feed_in_pieces(const struct kind *kind, void *state, struct reader input)
{
    struct error err;
    for (size_t size = 1; input.left > 0; size = size * 7 % 1021)
        kind->record(state, SESSION_RECORD_BYTES, reader_part(&input, MIN_OF(size, input.left)));
    return kind->progress(state, &err) == END_NONE;
}

static bool run_nettrace(struct reader input)
{
    const struct kind *kind = kinds_find("counters");
    static const struct redaction_words no_words;
    struct target target = {.redaction = &no_words};
    target_hold(&target);
    json_t *values = json_pack("{s:i, s:[s]}", "interval", 1000, "meters", "Incidents.Shop");
    struct recording recording;
    struct writer request = {0};
    struct error err;
    void *state = calloc(1, kind->state_bytes);
    fuzz_require(state && recording_open(&recording, &target, &err) &&
                 tally_open(&recording.tally, 1, &err) &&
                 kind->prepare(state, values, &recording, &request, &err));
    recording.refuses_events = true; /* it has no file, so they count as lost */
    recording.is_history = true;     /* which keeps a round that comes at once */
    fuzz_require(kind->armed(state, (struct reader){0}, &err));
    bool accepted = feed_in_pieces(kind, state, input);
    kind->finish(state, 0);
    accepted &= recording.tally.lost[0] > 0;
    kind->release(state);
    free(state);
    recording_free(&recording);
    writer_free(&request);
    json_decref(values);
    return accepted;
}

/* The first second of a session with tests/apps/counters, on .NET 10. */
static void seed_nettrace(struct writer *corpus)
{
    fuzz_add_file(corpus, APP_SOURCES_DIR "/counters/session.nettrace");
}

const struct fuzz_target fuzz_nettrace = {"nettrace", run_nettrace, seed_nettrace};

static void define(struct definitions *definitions, uint32_t id, const char *unit)
{
    struct writer stored = {0};
    struct error err;
    definition_write(&stored, DEFINITION_COUNTER, id, (struct reader){0});
    writer_format(&stored, "name%u\x1b%c%s%c", id, 0, unit, 0);
    fuzz_require(definitions_add(definitions, writer_contents(&stored), &err));
    writer_free(&stored);
}

static const char *const units[] = {"share", "bytes", "bytes/s", "/s", "ms", ""};

static bool run_counters(struct reader input)
{
    struct definitions definitions = {0};
    for (uint32_t id = 0; id < COUNT_OF(units); id++)
        define(&definitions, id, units[id]);
    const struct stored_event event = {.seq = 1, .body = input, .definitions = &definitions};
    struct writer out = {0};
    bool accepted = counter_event_write(&out, &event, FORMAT_JSON);
    json_t *json = json_loads(writer_as_text(&out), JSON_DECODE_INT_AS_REAL, NULL);
    fuzz_require(json || !accepted);
    fuzz_require(counter_event_write(&out, &event, FORMAT_TEXT) == accepted);

    struct counter_report totals = {0};
    counter_report_add(&totals, counter_event_open(input, &definitions));
    json_t *report = counter_report_json(&totals);
    counter_report_write_text(&out, NULL, report);
    fuzz_require(report && fuzz_is_utf8(writer_contents(&out)) &&
                 !memchr(out.data, 0x1b, out.size));
    json_decref(report);
    json_decref(json);
    counter_report_free(&totals);
    writer_free(&out);
    definitions_free(&definitions);
    return accepted;
}

static void seed_counters(struct writer *corpus)
{
    struct writer event = {0};
    writer_u64(&event, 1700000000000000000);
    writer_u64(&event, 1000000000);
    for (uint32_t id = 0; id < COUNT_OF(units); id++) {
        writer_u32(&event, id);
        writer_bytes(&event, &(double){0.25 + 1000.0 * id}, sizeof(double));
    }
    fuzz_add_seed(corpus, &event);
}

const struct fuzz_target fuzz_counters = {"counters", run_counters, seed_counters};
