/* Numbers the latest exceptions, so that one is known again when it is caught on another thread and
 * after a collection has moved it. It keeps none of them alive. */
#pragma once

#include <stdint.h>

enum {
    RECENT_EXCEPTION_COUNT = 4096
};

/* Control thread. Closing forgets them all. */
void recent_open(void);
void recent_close(void);

/* In cooperative mode. Numbers only grow; 0 is none. */
uint64_t recent_add(const void *object, int64_t thrown_ns);
uint64_t recent_find(const void *object);
/* 0 if the number is no longer known. */
int64_t recent_thrown_ns(uint64_t number);
