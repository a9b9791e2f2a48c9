#include "agent/kinds/requests/request_event.h"

#include "agent/render/event_head.h"
#include "agent/render/json.h"
#include "agent/render/value_json.h"
#include "agent/stacks/frame_forms.h"

#include <inttypes.h>

void request_event_encode(struct writer *out, const struct request_event *event)
{
    const char *const texts[] = {event->verb,  event->path,    event->query,
                                 event->route, event->handler, event->trace_id};
    writer_bytes(out, &event->figures, sizeof event->figures);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_string(out, texts[i]);
    writer_block(out, event->causes);
}

void request_step_encode(struct writer *out, const struct request_step *step)
{
    writer_bytes(out, &step->figures, sizeof step->figures);
    for (size_t i = 0; i < STEP_TEXT_COUNT; i++)
        writer_string(out, step->texts[i] ? step->texts[i] : "");
    writer_block(out, step->causes);
    writer_block(out, step->details);
}

bool request_step_next(struct reader *steps, struct request_step *step)
{
    if (steps->left == 0)
        return false;
    reader_copy(steps, &step->figures, sizeof step->figures);
    for (size_t i = 0; i < STEP_TEXT_COUNT; i++)
        step->texts[i] = reader_string(steps);
    step->causes = reader_block(steps);
    step->details = reader_block(steps);
    steps->failed |= step->figures.type < STEP_SQL || step->figures.type > STEP_EXCEPTION;
    return !steps->failed;
}

bool request_event_decode(struct reader body, struct request_event *event)
{
    const char **texts[] = {&event->verb,  &event->path,    &event->query,
                            &event->route, &event->handler, &event->trace_id};
    reader_copy(&body, &event->figures, sizeof event->figures);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = reader_string(&body);
    event->causes = reader_block(&body);
    event->steps = body;
    for (struct request_step step; request_step_next(&body, &step);)
        continue;
    return !body.failed;
}

static void write_text(struct writer *out, const char *name, const char *text)
{
    writer_format(out, ",\"%s\":", name);
    json_write_string(out, text);
}

static void write_text_or_null(struct writer *out, const char *name, const char *text)
{
    if (*text)
        write_text(out, name, text);
    else
        writer_format(out, ",\"%s\":null", name);
}

static void write_causes(struct writer *out, struct reader causes)
{
    size_t depth = 0;
    for (; causes.left > 0 && !causes.failed; depth++) {
        writer_text(out, depth == 0 ? ",\"exception\":{\"type\":" : ",\"inner\":{\"type\":");
        json_write_string(out, reader_string(&causes));
        write_text(out, "message", reader_string(&causes));
    }
    for (; depth > 0; depth--)
        writer_u8(out, '}');
}

static void write_parameters(struct value_json *json, const struct json_path *step,
                             struct reader parameters)
{
    struct json_path path = value_json_key(json, step, "parameters", JSON_KEY_OURS, NULL);
    struct key_set seen = {0};
    writer_u8(json->out, '{');
    while (parameters.left > 0 && !parameters.failed) {
        struct json_path own =
            value_json_key(json, &path, reader_string(&parameters), JSON_KEY_OURS, &seen);
        value_json_write(json, reader_block(&parameters), &own);
    }
    writer_u8(json->out, '}');
    key_set_free(&seen);
}

static void write_frames(struct writer *out, struct reader frames)
{
    static const char *const names[] = {"thrown_in", "called_from", "caught_in"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct reader encoded = reader_block(&frames);
        if (encoded.left == 0)
            continue;
        struct frame frame = frame_decode(encoded);
        writer_format(out, ",\"%s\":", names[i]);
        frame_write_json(out, &frame);
    }
}

static void write_step(struct value_json *json, const struct json_path *path,
                       const struct request_step *step)
{
    static const struct {
        const char *type, *texts[STEP_TEXT_COUNT];
    } forms[] = {[STEP_SQL] = {"sql", {"text"}},
                 [STEP_HTTP] = {"http", {"verb", "url"}},
                 [STEP_LOG] = {"log", {"level", "category", "message"}},
                 [STEP_EXCEPTION] = {.type = "exception"}};
    struct writer *out = json->out;
    const struct step_figures *figures = &step->figures;
    writer_format(out, "{\"type\":\"%s\",\"start_ns\":%" PRId64 ",\"%s\":%" PRId64,
                  forms[figures->type].type, figures->start_ns,
                  figures->is_unfinished ? "unfinished\":true,\"running_ns" : "duration_ns",
                  figures->duration_ns);
    for (size_t i = 0; i < STEP_TEXT_COUNT && forms[figures->type].texts[i]; i++)
        write_text(out, forms[figures->type].texts[i], step->texts[i]);
    if (figures->status)
        writer_format(out, ",\"status\":%u", figures->status);
    if (figures->type == STEP_SQL)
        write_parameters(json, path, step->details);
    write_causes(out, step->causes);
    if (figures->type == STEP_EXCEPTION)
        write_frames(out, step->details);
    writer_u8(out, '}');
}

static void write_outcome(struct writer *out, const struct request_figures *figures)
{
    if (figures->flags & REQUEST_UNFINISHED) {
        writer_format(out, ",\"unfinished\":true,\"running_ns\":%" PRId64, figures->duration_ns);
        return;
    }
    if (figures->status)
        writer_format(out, ",\"status\":%u", figures->status);
    writer_format(out, ",\"%s\":%" PRId64,
                  figures->flags & REQUEST_BEGAN_EARLIER ? "began_earlier\":true,\"running_ns"
                                                         : "duration_ns",
                  figures->duration_ns);
    if (figures->least_ns > 0)
        writer_format(out, ",\"least_duration_ns\":%" PRId64 ",\"most_duration_ns\":%" PRId64,
                      figures->least_ns, figures->most_ns);
    writer_format(out, ",\"aborted\":%s", figures->flags & REQUEST_ABORTED ? "true" : "false");
}

void request_event_write_json(struct writer *out, const struct stored_event *stored,
                              const struct request_event *event)
{
    const struct request_figures *figures = &event->figures;
    struct value_json json = {.out = out, .start = out->size, .types = stored->definitions->types};
    event_head_write_json(out, stored->seq,
                          definitions_wall_ns(stored->definitions, figures->start_ns));
    write_text(out, "verb", event->verb);
    write_text(out, "path", event->path);
    write_text(out, "query", event->query);
    write_text_or_null(out, "route", event->route);
    write_text_or_null(out, "handler", event->handler);
    write_outcome(out, figures);
    write_causes(out, event->causes);
    if (*event->trace_id)
        write_text(out, "trace_id", event->trace_id);

    struct json_path steps = value_json_key(&json, NULL, "steps", JSON_KEY_OURS, NULL);
    struct json_path item = {.parent = &steps, .is_index = true};
    struct reader rest = event->steps;
    writer_u8(out, '[');
    for (struct request_step step; request_step_next(&rest, &step); item.index++) {
        writer_text(out, item.index > 0 ? "," : "");
        write_step(&json, &item, &step);
    }
    writer_u8(out, ']');
    if (figures->steps_cut > 0)
        writer_format(out, ",\"steps_cut\":%" PRIu64, figures->steps_cut);
    writer_text(out, figures->flags & REQUEST_LOST_STEPS ? ",\"steps_lost\":true" : "");
    value_json_finish(&json);
    writer_u8(out, '}');
}
