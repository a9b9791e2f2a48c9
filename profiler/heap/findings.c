#include "profiler/heap/findings.h"

#include "profiler/heap/references.h"
#include "profiler/runtime/modules.h"
#include "profiler/values/reading/method_table.h"
#include "profiler/values/values.h"

enum {
    MAX_SURVEYED = 512,
    MAX_FROM_ONE_ARRAY = 32,
    REQUESTS_AT_ONCE = 64,
    LAYOUT_WAIT_MS = 2000,
};

static class_id *cell_of(struct findings *findings, class_id id)
{
    for (size_t at = lookup_mix(0, id);; at++) {
        class_id *cell = &findings->classes[at % FINDINGS_CLASS_CELLS];
        if (*cell == 0 || *cell == id)
            return cell;
    }
}

void findings_note_lack(struct findings *findings, class_id id)
{
    class_id *cell = cell_of(findings, id);
    findings->lacks_layouts = true;
    if (*cell == 0 && findings->class_count < FINDINGS_CLASS_CELLS / 2) {
        *cell = id;
        findings->class_count++;
    }
}

struct survey {
    struct reading reading;
    bool trusted;
    uint32_t count, most, words_left;
    uintptr_t objects[MAX_SURVEYED];
};

static uintptr_t word_at(struct survey *survey, uintptr_t address)
{
    uintptr_t word = 0;
    struct value place =
        survey->trusted ? (struct value){NULL, address, true} : value_untrusted(NULL, address);
    return value_read(&survey->reading, place, 0, &word, sizeof word) ? word : 0;
}

static bool add_run(void *context, uintptr_t start, uintptr_t end)
{
    struct survey *survey = context;
    for (uintptr_t at = start; at < end; at += sizeof at) {
        if (survey->count == survey->most || survey->words_left-- == 0)
            return false;
        uintptr_t held = word_at(survey, at);
        uint32_t place = 0;
        while (held && place < survey->count && survey->objects[place] != held)
            place++;
        if (place == survey->count)
            survey->objects[survey->count++] = held;
    }
    return true;
}

void findings_survey(struct findings *findings, uintptr_t object, bool trusted, uint32_t count)
{
    struct survey survey = {reading_of(&(struct frame){0}), trusted, 1, MIN_OF(count, MAX_SURVEYED),
                            .objects = {object}};
    for (uint32_t i = 0; i < survey.count; i++) {
        class_id id = word_at(&survey, survey.objects[i]) & ~(class_id)(sizeof id - 1);
        bool is_known = id && lookup_find(&layouts_by_class, id);
        if (!id || (!trusted && !is_known && *cell_of(findings, id) == 0 &&
                    !method_table_is_real(&survey.reading, id)))
            continue;
        if (!is_known)
            findings_note_lack(findings, id);
        const uint32_t *head = (const uint32_t *)id;
        bool is_array = head[0] & METHOD_TABLE_HAS_COMPONENTS;
        uint32_t length =
            is_array ? (uint32_t)word_at(&survey, survey.objects[i] + OBJECT_FIELDS_OFFSET) : 0;
        survey.words_left = is_array ? MAX_FROM_ONE_ARRAY : MAX_SURVEYED;
        references_visit(id, survey.objects[i], references_size_of(head[0], head[1], length),
                         add_run, &survey);
    }
}

static struct findings *taking;

/* Others are a probe's, which the app itself still has. */
static void take_request(const struct request *request)
{
    if (!request->shape && taking->request_count < FINDINGS_MAX_REQUESTS)
        taking->requests[taking->request_count++] = *request;
}

void findings_take_requests(struct findings *findings)
{
    taking = findings;
    layout_requests_drain(take_request);
}

void findings_await_layouts(const struct findings *findings, const _Atomic bool *is_cancelled,
                            uint32_t max_pause_ms)
{
    struct reading reading = {0};
    for (uint32_t i = 0; i < findings->request_count; i++)
        layout_requests_ask(&reading, &findings->requests[i]);
    values_wait(LAYOUT_WAIT_MS);
    for (uint32_t i = 0, asked = 0; i < FINDINGS_CLASS_CELLS && !*is_cancelled; i++) {
        class_id id = findings->classes[i];
        if (!id)
            continue;
        if (modules_unload_has_waited(max_pause_ms))
            return;
        layout_requests_ask(&reading, &(struct request){REQUEST_CLASS, id, .class_id = id});
        if (++asked % REQUESTS_AT_ONCE == 0 || asked == findings->class_count)
            values_wait(LAYOUT_WAIT_MS);
    }
}
