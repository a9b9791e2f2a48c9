/* Takes probes out while the control thread is held up in the middle of other work. Nothing is
 * freed, so that work can go on, and the captures are stopped in the usual way afterwards. */
#pragma once

#include <stdint.h>

void overdue_disarm(uint8_t slot);
/* Only when every capture that has probes is about to be stopped. */
void overdue_revert_all(void);
