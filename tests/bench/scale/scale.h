/* A `scale.*` row does one job at ten times the usual size, against the same job at the usual size.
 */
#pragma once

#include "tests/bench/commands.h"

/* What the ratio may be, with room for noise, where the job grows with the size and where not. */
#define LINEAR 13
#define FLAT 1.5

/* A contender's state: the app "scale", grown to a size, and its agent. */
struct sized {
    int size;
    struct app *app;
    struct sidecar *sidecar;
    struct capture *capture;
};

/* `prepare` gets a pointer to the size, and returns a struct sized. */
#define SCALE_ROW(name, unit, usual, things, prepare, measure, limit)                              \
    {                                                                                              \
        "scale." name, unit, {#usual "0 " things, prepare, measure, &(const int){10 * (usual)}},   \
            {#usual, prepare, measure, &(const int){usual}}, GOAL_RATIO_AT_MOST, limit             \
    }

/* Starts the app and an agent that has room for any capture. */
struct sized *sized_start(const void *size);
void sized_attach(const struct sized *self);

/* The CPU time so far of the agent and of the whole app, which is idle but for the job. */
double sized_cpu_ms(const struct sized *self);

/* Starts the agent's record of its peak afresh. */
void sized_forget_peak(const struct sized *self);
double sized_peak_mb(const struct sized *self);

/* Starts and stops a capture, which must arm this many methods. Returns the CPU time. */
double sized_arm_ms(const struct sized *self, const char *request, int method_count);
