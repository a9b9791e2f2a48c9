/* Values that follow a secret's name: in a URL's query, a form, a connection string, JSON, an XML
 * attribute or a header line. The sign lies from `sign` to `after`, as it may be escaped. */
#pragma once

#include "profiler/shared/secrets/secret_scan.h"

bool named_values_after_equals(const struct secret_scan *scan, uint32_t sign, uint32_t after,
                               struct secret_span *out);
bool named_values_after_colon(const struct secret_scan *scan, uint32_t sign, uint32_t after,
                              struct secret_span *out);
