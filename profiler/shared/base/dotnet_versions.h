/* The major versions of .NET that the tests run on. An older one is refused. A newer one is
 * accepted with a warning, and each feature that cannot check its assumptions there is off. */
#pragma once

enum {
    OLDEST_MAJOR_VERSION = 8,
    NEWEST_TESTED_MAJOR_VERSION = 11,
};

/* The variable that turns a profiler off when it is 0. Since .NET 11 the profiler's variables also
 * have names with the prefix DOTNET_, which win over the older ones. */
static inline const char *dotnet_profiling_switch(long major_version)
{
    return major_version >= 11 ? "DOTNET_ENABLE_PROFILING" : "CORECLR_ENABLE_PROFILING";
}
