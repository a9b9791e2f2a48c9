/* Reads one capture's file, also while it is being written. Every call copies its result out and
 * leaves no cursor open, as an open one would let the write-ahead log grow without bound.
 * One thread at a time. A damaged file is ERR_DAMAGED, and is left as it is. */
#pragma once

#include "profiler/shared/base/error.h"
#include "profiler/shared/base/writer.h"

struct store_reader;

/* ERR_NOT_FOUND if there is no such file. */
MUST_USE struct store_reader *store_reader_open(const char *path, struct error *err);
void store_reader_close(struct store_reader *reader); /* accepts NULL */

/* Each of the next three replaces the contents of its writer, and leaves it empty if there is
 * nothing to give. */

MUST_USE bool store_reader_document(struct store_reader *reader, const char *name,
                                    struct writer *text, struct error *err);

/* The next definitions that this reader has not given yet, as blocks. */
MUST_USE bool store_reader_definitions(struct store_reader *reader, struct writer *blocks,
                                       struct error *err);

/* One or more events, as blocks, beginning with the one that follows `after_seq`. */
MUST_USE bool store_reader_events(struct store_reader *reader, uint64_t after_seq,
                                  struct writer *blocks, struct error *err);

MUST_USE bool store_reader_count_events(struct store_reader *reader, uint64_t *count,
                                        struct error *err);
