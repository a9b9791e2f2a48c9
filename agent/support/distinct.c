#include "agent/support/distinct.h"

#include <stdlib.h>

void distinct_add_string(struct writer *strings, const char *text)
{
    for (struct reader known = writer_contents(strings); known.left > 0 && !known.failed;)
        if (strcmp(reader_string(&known), text) == 0)
            return;
    writer_string(strings, text);
}

static int compare_numbers(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return COMPARE(a, b);
}

void distinct_sort_numbers(struct writer *numbers)
{
    uint64_t *all = (uint64_t *)(void *)numbers->data;
    size_t count = numbers->size / sizeof *all, kept = 0;
    if (numbers->failed || count == 0)
        return;
    qsort(all, count, sizeof *all, compare_numbers);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || all[i] != all[kept - 1])
            all[kept++] = all[i];
    writer_rewind(numbers, kept * sizeof *all);
}
