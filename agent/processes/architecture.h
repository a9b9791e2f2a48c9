/* The architecture that we are built for, and so our profiler too, as a runtime names it. */
#pragma once

#if defined(__x86_64__)
#define RUNTIME_ARCHITECTURE "x64"
#elif defined(__aarch64__)
#define RUNTIME_ARCHITECTURE "arm64"
#else
#error "clrprobe supports only x86-64 and arm64"
#endif
