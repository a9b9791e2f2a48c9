/* Checks an encoded body against the rules that make the JIT reject a method or compile it wrongly.
 * The runtime accepts any bytes, and a fault in them reaches the app as an exception.
 *
 * It shares only the decoder with the code that generates IL. It checks that IL is correct
 * (ECMA-335 III.1.7), not that it is verifiable, and it loads no type: a value's kind is what the
 * signatures of one module show. */
#pragma once

#include "profiler/engines/rejit/rewrite/added_rows.h"

/* ERR_INVALID names the rule and the offset. `added` holds the rows that `md` lacks. */
MUST_USE bool validate_method(const struct metadata *md, const struct added_rows *added,
                              uint32_t method, struct reader body, struct error *err);

/* Stores how many values the stack holds before each instruction that a valid path reaches. */
void validate_find_depths(const struct metadata *md, uint32_t method, struct reader body,
                          uint16_t *depths);

/* The method's signature as its IL sees it. A runtime-async method declares a Task<T> or the like,
 * and its IL returns the T, or nothing. False if it is malformed. */
struct method_signature;
MUST_USE bool validate_read_signature(const struct metadata *md, uint32_t method,
                                      struct method_signature *out);
