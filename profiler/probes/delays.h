/* Time that an app thread loses to us: waits in probes, and compilations that we caused. */
#pragma once

#include <stdint.h>

/* Outside probes, around such a stretch. A stretch that is never ended counts for nothing. */
void delay_begin(void);
void delay_end(void);
