/* The warm bakery with an agent beside it, and captures of its requests. */
#pragma once

#include "tests/support/bakery.h"
#include "tests/support/e2e.h"

struct scene {
    struct bakery *bakery;
    struct sidecar *sidecar;
    json_t *openapi;
    union {
        struct {
            const struct host *off, *console, *serilog, *both; /* by their logging */
        };
        const struct host *hosts[4];
    };
};

struct outcome {
    struct capture *capture;
    json_t *events; /* in the order in which they began */
    json_t *report;
};

struct scene *scene_start(void);

/* Starts a capture that no limit holds back. `fields` are more fields, each after a comma. */
struct capture *scene_capture(const struct scene *scene, const char *fields);
/* Waits until so many requests have ended and matched. A client has its reply before that. */
void scene_await_events(struct capture *capture, size_t count);
/* Stops the capture, and checks all that it serves against the schemas. */
struct outcome scene_stop(const struct scene *scene, struct capture *capture);
/* Both of those, for a capture that must have exactly so many events, and miss nothing. */
struct outcome scene_finish(const struct scene *scene, struct capture *capture, size_t count);

/* The first event with this path. */
PRINTF_LIKE(2, 3) json_t *outcome_event(struct outcome outcome, const char *path_format, ...);
/* The event's steps of one type, in their order. */
json_t *steps_of(json_t *event, const char *type);
size_t count_occurrences(const char *text, const char *part);
