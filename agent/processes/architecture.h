/* The architecture that we are built for, and so our profiler too, as a runtime names it. */
#pragma once

#if defined(__x86_64__)
#define RUNTIME_ARCHITECTURE "x64"
#else
#error "clrprobe supports only x86-64"
#endif
