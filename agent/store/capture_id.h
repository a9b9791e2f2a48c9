/* A capture's id is when it was made, in UTC: "20240501-120000-123". Ids sort as text. */
#pragma once

#include "profiler/shared/base/macros.h"

#include <stdbool.h>
#include <stdint.h>

struct capture_id {
    char text[24];
};

struct capture_id capture_id_at(int64_t wall_ms);
int64_t capture_id_wall_ms(const struct capture_id *id);

/* False unless `text` is exactly an id followed by `suffix`. */
MUST_USE bool capture_id_parse(const char *text, const char *suffix, struct capture_id *id);
