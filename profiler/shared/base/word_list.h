/* Lists of names for a table's row, such as " Method Path ": each name stands between blanks. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool word_list_has(const char *list, const char *word)
{
    size_t length = strlen(word);
    for (const char *space = list; space && length > 0; space = strchr(space + 1, ' '))
        if (strncmp(space + 1, word, length) == 0 && space[length + 1] == ' ')
            return true;
    return false;
}
