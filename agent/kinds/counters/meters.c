#include "agent/kinds/counters/meters.h"

#include "agent/kinds/counters/counter_event.h"
#include "agent/sources/eventpipe/session.h"
#include "profiler/shared/base/clock.h"
#include "profiler/shared/base/glob.h"
#include "profiler/shared/base/unicode.h"
#include "profiler/shared/secrets/secret_text.h"

#include <math.h>
#include <stdio.h>

enum {
    KEYWORD_VALUES = 2,
    MAX_TIME_SERIES = 1000, /* as in `dotnet-counters monitor`, so that the two can share */
    MAX_NAME_BYTES = 200,
    MAX_SHOWN_BYTES = 500,
    FIRST_VERSION_WITH_STARS = 10,
};

#define SHARED_SESSION "SHARED"

bool meters_check_name(const char *name, struct error *err)
{
    const char *star = strchr(name, '*');
    return (*name && strlen(name) <= MAX_NAME_BYTES && !strpbrk(name, "\",;=\\\r\n") &&
            (!star || !star[1])) ||
           error_set(err, ERR_INVALID,
                     "`meters` takes the name of a Meter, such as \"System.Net.Http\", and a list "
                     "for several; \"%.100s\" is not one",
                     name);
}

bool meters_prepare(struct meters *self, int64_t interval_s, struct writer *request,
                    struct error *err)
{
    const struct target *target = self->series->recording->target;
    snprintf(self->client_id, sizeof self->client_id, "clrprobe-%lld", (long long)clock_wall_ns());
    writer_format(&self->text,
                  "SessionId=" SHARED_SESSION ";ClientId=%s;RefreshInterval=%d;MaxTimeSeries=%d;"
                  "MaxHistograms=%d;Metrics=\"",
                  self->client_id, (int)interval_s, MAX_TIME_SERIES, self->max_histograms);
    for (size_t i = 0; i < self->count; i++) {
        if (strchr(self->names[i], '*') &&
            runtime_major_version(&target->process.info) < FIRST_VERSION_WITH_STARS)
            return error_set(err, ERR_UNSUPPORTED,
                             "`*` in `meters` needs .NET %d; give each Meter's whole name",
                             FIRST_VERSION_WITH_STARS);
        writer_format(&self->text, "%s%s", self->names[i], i + 1 < self->count ? "," : "\"");
    }
    session_write_provider(request, METERS_PROVIDER, KEYWORD_VALUES, writer_as_text(&self->text));
    self->shown_names.value_bytes = sizeof(uint32_t);
    return (!self->text.failed && secret_names_load(&self->secrets, target->redaction->redact,
                                                    target->redaction->unredact)) ||
           error_out_of_memory(err);
}

void meters_free(struct meters *self)
{
    secret_names_free(&self->secrets);
    numbering_free(&self->shown_names);
    writer_free(&self->text);
    writer_free(&self->key);
}

static const char *text_of(struct meters *self, const struct nettrace_event *event,
                           const char *field)
{
    return nettrace_text(event, field, &self->text);
}

static double number_in(const char *text)
{
    char *end;
    double number = strtod(text, &end);
    return end == text ? NAN : number;
}

static bool is_wanted(struct meters *self, const struct nettrace_event *event)
{
    text_of(self, event, "meterName");
    bool is_any = false;
    for (size_t i = 0; i < self->count; i++) {
        if (glob_matches(reader_of(self->names[i], strlen(self->names[i])),
                         writer_contents(&self->text), true))
            is_any = self->is_found[i] = true;
    }
    return is_any;
}

/* Tags are "name=value,name=value". A value may hold commas and equal signs, as a cookie does, so
 * all that follows a secret's name is hidden. */
static void write_tags(const struct meters *self, struct writer *out, const char *tags)
{
    size_t start = out->size;
    for (const char *tag = tags, *end; *tag; tag = end + (*end != '\0')) {
        end = strchrnul(tag, ',');
        int name_length = (int)strcspn(tag, "=,");
        char name[SECRET_NAME_MAX_UNITS];
        snprintf(name, sizeof name, "%.*s", name_length, tag);
        if (tag[name_length] == '=' && secret_names_match_text(&self->secrets, name)) {
            writer_format(out, "%s%s=" SECRET_TEXT_MARKER, tag == tags ? "" : ",", name);
            break;
        }
        writer_format(out, "%s%.*s", tag == tags ? "" : ",", (int)(end - tag), tag);
    }
    secret_text_redact_written(&self->secrets, out, start, false, false, NULL);
}

/* Counters whose names are redacted or cut to the same text stay apart by a number. */
static void write_name(struct meters *self, struct writer *out, size_t tags_offset,
                       const char *tags)
{
    writer_bytes(out, self->key.data, tags_offset);
    if (*tags) {
        writer_u8(out, '{');
        write_tags(self, out, tags);
        writer_u8(out, '}');
    }
    if (out->size > MAX_SHOWN_BYTES) {
        out->size = MAX_SHOWN_BYTES;
        writer_text(out, "...");
    }
    uint32_t number = numbering_add(&self->shown_names, writer_contents(out));
    out->failed |= number == NUMBERING_NONE;
    uint32_t *uses = out->failed ? NULL : numbering_value(&self->shown_names, number);
    if (uses && ++*uses > 1)
        writer_format(out, " #%u", *uses);
    writer_u8(out, 0);
    if (!out->failed)
        utf8_repair((char *)out->data);
}

/* An instrument's unit is in UCUM, where "By" is bytes and "{request}" is a mere count. */
static void write_unit(struct writer *out, const char *unit)
{
    if (strcmp(unit, "By") == 0)
        writer_text(out, UNIT_SIZE);
    else if (*unit != '{' && strcmp(unit, "1") != 0 && strlen(unit) < MAX_NAME_BYTES)
        writer_text(out, unit);
}

enum measure {
    LEVEL,
    RATE,
    RATE_OF_RECORDS, /* in a histogram, whose unit is not theirs */
};

/* Its name is METER/INSTRUMENT, the suffix, and the tags in braces. */
static uint32_t counter_of(struct meters *self, const struct nettrace_event *event,
                           const char *suffix, enum measure measure)
{
    writer_rewind(&self->key, 0);
    writer_format(&self->key, "%s/", text_of(self, event, "meterName"));
    writer_format(&self->key, "%s%s", text_of(self, event, "instrumentName"), suffix);
    size_t tags_offset = self->key.size;
    const char *tags = text_of(self, event, "tags");
    writer_format(&self->key, "\n%s", tags);
    /* Two Meters may have one name. A counter that has had its value in this round is another's. */
    const size_t own_size = self->key.size;
    uint32_t number = series_find(self->series, writer_as_text(&self->key));
    for (uint32_t twin = 2; !series_claim(self->series, number, self->round); twin++) {
        writer_rewind(&self->key, own_size);
        writer_format(&self->key, "\n%u", twin);
        number = self->key.failed ? NUMBERING_NONE
                                  : series_find(self->series, writer_as_text(&self->key));
    }
    if (number != NUMBERING_NONE || self->key.failed || self->is_full)
        return number;

    struct writer name = {0}, unit = {0};
    write_name(self, &name, tags_offset, text_of(self, event, "tags"));
    write_unit(&unit, measure == RATE_OF_RECORDS ? "" : text_of(self, event, "unit"));
    writer_text(&unit, measure == LEVEL ? "" : UNIT_PER_SECOND);
    self->series->recording->out_of_memory |= name.failed;
    number = series_define(self->series, writer_as_text(&self->key), writer_as_text(&name),
                           writer_as_text(&unit));
    series_claim(self->series, number, self->round);
    self->is_full = number == NUMBERING_NONE;
    writer_free(&name);
    writer_free(&unit);
    return number;
}

static void take_level(struct meters *self, const struct nettrace_event *event, const char *field)
{
    double value = number_in(text_of(self, event, field));
    series_set_level(self->series, counter_of(self, event, "", LEVEL), value);
}

/* What the runtime calls a rate is the growth in one interval. */
static void take_counter(struct meters *self, const struct nettrace_event *event)
{
    double growth = number_in(text_of(self, event, "rate"));
    series_add_rate(self->series, counter_of(self, event, "", RATE), growth / self->seconds,
                    self->seconds);
}

/* The quantiles are "0.5=12;0.95=40;0.99=41", or empty if nothing was recorded. */
static void take_histogram(struct meters *self, const struct nettrace_event *event)
{
    static const struct {
        const char *mark, *suffix;
    } quantiles[] = {{"0.5=", ".p50"}, {"0.95=", ".p95"}, {"0.99=", ".p99"}};
    double count = nettrace_number(event, "count");
    if (!isnan(count))
        series_add_rate(self->series, counter_of(self, event, ".count", RATE_OF_RECORDS),
                        count / self->seconds, self->seconds);
    for (size_t i = 0; i < COUNT_OF(quantiles); i++) {
        const char *found = strstr(text_of(self, event, "quantiles"), quantiles[i].mark);
        double value = found ? number_in(found + strlen(quantiles[i].mark)) : NAN;
        series_set_level(self->series, counter_of(self, event, quantiles[i].suffix, LEVEL), value);
    }
}

static bool is(const struct nettrace_event *event, const char *name)
{
    return strcmp(event->name, name) == 0;
}

/* Every reader hears of every reader's refusal. */
static void take_refusal(struct meters *self, const struct nettrace_event *event)
{
    struct recording *recording = self->series->recording;
    if (is(event, "MultipleSessionsNotSupportedError") &&
        strcmp(text_of(self, event, "runningSessionId"), SHARED_SESSION) != 0) {
        self->is_refused = true;
        recording_warn(recording, "Another tool, such as `dotnet-counters collect`, has the app's "
                                  "Meters to itself. Only those that it reads are recorded.");
    } else if (is(event, "MultipleSessionsConfiguredIncorrectlyError") &&
               strcmp(text_of(self, event, "clientId"), self->client_id) == 0) {
        self->is_refused = true;
        recording_warn(recording,
                       "Another capture or tool reads the app's Meters every %g s, with other "
                       "settings. Only those that it reads are recorded. Stop it, or try that "
                       "`interval`.",
                       number_in(text_of(self, event, "expectedRefreshInterval")));
    }
}

static void take_trouble(struct meters *self, const struct nettrace_event *event)
{
    struct recording *recording = self->series->recording;
    if (is(event, "TimeSeriesLimitReached"))
        recording_warn(recording,
                       "Some instruments are left out, as the runtime follows at most %d sets of "
                       "tags. Name fewer `meters`.",
                       MAX_TIME_SERIES);
    else if (is(event, "HistogramLimitReached"))
        recording_warn(
            recording,
            "Histograms beyond the first %d sets of tags are left out. Raise `max_histograms`.",
            self->max_histograms);
    else if (is(event, "ObservableInstrumentCallbackError") || is(event, "Error"))
        recording_warn(recording, "An exception was thrown as the Meters were read, so some "
                                  "values are missing. An `exceptions` capture shows it.");
    else
        take_refusal(self, event);
}

void meters_take(struct meters *self, const struct nettrace_event *event)
{
    self->round += is(event, "CollectionStart");
    if (is(event, "CollectionStart"))
        self->seconds = (nettrace_number(event, "intervalEndTime") -
                         nettrace_number(event, "intervalStartTime")) /
                        1e7;
    else if (!*text_of(self, event, "meterName"))
        take_trouble(self, event);
    else if (!is_wanted(self, event))
        return;
    else if (is(event, "CounterRateValuePublished"))
        take_counter(self, event);
    else if (is(event, "UpDownCounterRateValuePublished"))
        take_level(self, event, "value");
    else if (is(event, "GaugeValuePublished"))
        take_level(self, event, "lastValue");
    else if (is(event, "HistogramValuePublished"))
        take_histogram(self, event);
}

void meters_warn_of_missing(struct meters *self)
{
    for (size_t i = 0; i < self->count && !self->is_refused; i++)
        if (!self->is_found[i])
            recording_warn(self->series->recording,
                           "No Meter called \"%s\" gave a value. Check the name; a library may "
                           "make its Meter only when it is first used.",
                           self->names[i]);
}
