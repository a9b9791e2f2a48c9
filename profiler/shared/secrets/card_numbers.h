/* Payment card numbers, known by their issuer's range, their length and their check digit. */
#pragma once

#include "profiler/shared/secrets/secret_scan.h"

bool card_numbers_at(const struct secret_scan *scan, uint32_t start, struct secret_span *out);
