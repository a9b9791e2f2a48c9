#include "profiler/capture/features.h"

#include "profiler/os/arch.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/shared/base/dotnet_versions.h"

uint8_t feature_settings[FEATURE_COUNT];

bool features_check(enum feature feature, struct error *obstacle)
{
    if (feature != FEATURE_GC && !self_checks_pass(ASSUMED_OBJECTS))
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "this runtime does not lay objects out as clrprobe expects, so no value "
                         "or exception can be read; use a newer clrprobe. Stacks, CPU and GC work "
                         "as it is");
    if (feature != FEATURE_REJIT && feature != FEATURE_ELT)
        return true;
    if (feature == FEATURE_ELT && !ARCH_HAS_HOOKS)
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "Enter/Leave hooks depend on how the runtime saves registers, which has "
                         "not been tested on " ARCH_NAME "; use the engine `rejit`, which gives "
                         "the same events");
    if (feature == FEATURE_ELT && !self_checks_pass(ASSUMED_HOOKS))
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "Enter/Leave hooks depend on details that have not been tested with this "
                         "version of .NET; use the engine `rejit`, or a newer clrprobe");
    if (load_mode == PROFILER_OBSERVER) {
        char library[512];
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "another profiler (%s) holds the one slot from which .NET lets methods be "
                         "probed; restart the app with the variables that `clrprobe prepare DIR "
                         "--chain LIBRARY` prints, which runs both, or without it (%s=0). Stacks, "
                         "CPU, GC and exceptions work as it is",
                         load_mode_other_profiler(library, sizeof library) ? library : "unknown",
                         dotnet_profiling_switch(self_checks_major_version()));
    }
    if (feature == FEATURE_ELT && chained.has_hooks)
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "the chained profiler has the runtime's one set of Enter/Leave hooks; use "
                         "the engine `rejit`, which gives the same events");
    return feature == FEATURE_REJIT || load_mode == PROFILER_STARTUP ||
           error_set(obstacle, ERR_UNSUPPORTED,
                     "the runtime allows Enter/Leave hooks only to a profiler that was there at "
                     "start-up; restart the app with the variables that `clrprobe prepare DIR` "
                     "prints, or use the engine `rejit`, which gives the same events");
}

bool features_use(struct capture *capture, enum feature feature, struct error *err)
{
    if (!features_check(feature, err))
        return false;
    if (feature_settings[feature] == SETTING_OFF)
        return error_set(err, ERR_UNSUPPORTED,
                         "`%s` is switched off in this process; PATCH its masks with "
                         "{\"%s\":\"auto\"} first",
                         feature_names[feature], feature_names[feature]);
    capture->features |= 1U << feature;
    return true;
}
