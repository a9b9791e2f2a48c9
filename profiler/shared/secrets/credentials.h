/* Credentials that have a form of their own, and need no name beside them. */
#pragma once

#include "profiler/shared/secrets/secret_scan.h"

/* The password of a URL whose scheme ends at this colon. */
bool credentials_in_url(const struct secret_scan *scan, uint32_t colon, struct secret_span *out);
/* What follows "Bearer" or "Basic". */
bool credentials_after_scheme(const struct secret_scan *scan, uint32_t scheme,
                              struct secret_span *out);
bool credentials_jwt(struct secret_scan *scan, uint32_t start, struct secret_span *out);
/* The body of a private key. `dash` is the last one before BEGIN. */
bool credentials_pem_key(const struct secret_scan *scan, uint32_t dash, struct secret_span *out);

/* Past "Bearer " or "Basic ", if either stands here. */
uint32_t credentials_skip_scheme(const struct secret_scan *scan, uint32_t start);
