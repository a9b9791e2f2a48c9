/* Where methods lie in the source, and which lie at File.cs:42. */
#pragma once

#include "agent/methods/catalog.h"
#include "agent/methods/method_list.h"
#include "agent/methods/pattern.h"
#include "agent/symbols/pdb.h"

#define FOLDER_SEPARATORS "/\\" /* the app may have been built on Windows */

/* How many final parts two paths of a file share, or 0 if they cannot be the same. A relative one
 * must match to its start. An absolute one may come from another machine. */
size_t source_lines_shared_parts(struct span typed, struct span recorded);

/* The method's first statement, which for an async method or iterator is in its state machine. */
MUST_USE bool source_lines_first(const struct pdb *pdb, const struct metadata *md, uint32_t method,
                                 struct sequence_point *out);

/* Adds the innermost methods that hold the line of a pattern that has a file. If there are none it
 * fails with ERR_NOT_FOUND and says why. */
MUST_USE bool source_lines_find(struct catalog *catalog, const struct pattern *pattern,
                                struct method_list *found, struct error *err);
