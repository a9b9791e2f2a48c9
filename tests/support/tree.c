#include "tests/support/tree.h"

#include "tests/support/fixture.h"

const char *tree_shape(json_t *node)
{
    const char *method = doc_text(node, "method"), *dot = strrchr(method, '.');
    const char *text = textf("%s:%ld", dot ? dot + 1 : method, doc_integer(node, "calls"));
    int64_t total_ns = doc_integer(node, "total_ns"), self_ns = doc_integer(node, "self_ns");
    assert_in_range(self_ns, 0, total_ns);
    size_t count = doc_length(node, "children");
    for (size_t i = 0; i < count; i++)
        text = textf("%s%s%s%s", text, i == 0 ? "(" : " ",
                     tree_shape(json_array_get(doc_find(node, "children"), i)),
                     i + 1 == count ? ")" : "");
    return text;
}
