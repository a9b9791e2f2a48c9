/* A call tree as text, to compare with one that a test writes: "Root:1(Callee:3(Leaf:6) Other:1)".
 */
#pragma once

#include "tests/support/json.h"

/* Also checks that each node's own time lies within its total. */
const char *tree_shape(json_t *node);

#define assert_tree(doc, path, shape) assert_string_equal(tree_shape(doc_find(doc, path)), shape)
