/* For unit tests too, so it needs no library. */
#pragma once

#include <ftw.h>
#include <stdio.h>

static inline int folder_remove_entry(const char *path, const struct stat *status, int type,
                                      struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

/* Like `rm -r`. Returns 0, or -1 with errno set. */
static inline int folder_remove(const char *path)
{
    return nftw(path, folder_remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}
