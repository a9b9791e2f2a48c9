#include "profiler/control/features.h"

#include "profiler/control/capture_slots.h"
#include "profiler/kinds/exceptions/throws.h"
#include "profiler/kinds/gc/collections.h"
#include "profiler/runtime/event_mask.h"
#include "profiler/runtime/internals/self_checks.h"
#include "profiler/runtime/load_mode.h"
#include "profiler/shared/base/dotnet_versions.h"

static bool hold_rejit(struct error *err)
{
    return masks_acquire(MASK_REJIT, err);
}

static void release_rejit(void)
{
    masks_release(MASK_REJIT);
}

/* What the setting `on` holds. The runtime's ELT bit is set only while a hooked method compiles, so
 * there is nothing to hold for it. */
static const struct {
    bool (*hold)(struct error *err);
    void (*release)(void);
} holders[FEATURE_COUNT] = {
    [FEATURE_REJIT] = {hold_rejit, release_rejit},
    [FEATURE_GC] = {collections_acquire, collections_release},
    [FEATURE_EXCEPTIONS] = {throws_acquire, throws_release},
};

static uint8_t settings[FEATURE_COUNT];

static bool is_available(enum feature feature, struct error *obstacle)
{
    if (feature != FEATURE_GC && !self_checks_pass(ASSUMED_OBJECTS))
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "this runtime does not lay objects out as clrprobe expects, so no value "
                         "or exception can be read; use a newer clrprobe. Stacks, CPU and GC work "
                         "as it is");
    if (feature != FEATURE_REJIT && feature != FEATURE_ELT)
        return true;
    if (feature == FEATURE_ELT && !self_checks_pass(ASSUMED_HOOKS))
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "Enter/Leave hooks depend on details that have not been tested with this "
                         "version of .NET; use the engine `rejit`, or a newer clrprobe");
    if (residence_mode == PROFILER_OBSERVER) {
        char library[512];
        return error_set(obstacle, ERR_UNSUPPORTED,
                         "another profiler (%s) holds the one slot from which .NET lets methods be "
                         "probed; to capture arguments, restart the app without it "
                         "(%s=0). Stacks, CPU, GC and exceptions work as it is",
                         residence_other_profiler(library, sizeof library) ? library : "unknown",
                         dotnet_profiling_switch(self_checks_major_version()));
    }
    return feature == FEATURE_REJIT || residence_mode == PROFILER_STARTUP ||
           error_set(obstacle, ERR_UNSUPPORTED,
                     "the runtime allows Enter/Leave hooks only to a profiler that was there at "
                     "start-up; restart the app with the variables that `clrprobe prepare DIR` "
                     "prints, or use the engine `rejit`, which gives the same events");
}

bool features_use(struct capture *capture, enum feature feature, struct error *err)
{
    if (!is_available(feature, err))
        return false;
    if (settings[feature] == SETTING_OFF)
        return error_set(err, ERR_UNSUPPORTED,
                         "`%s` is switched off in this process; PATCH its masks with "
                         "{\"%s\":\"auto\"} first",
                         feature_names[feature], feature_names[feature]);
    capture->features |= 1U << feature;
    return true;
}

static bool apply(enum feature feature, enum feature_setting setting, struct error *err)
{
    if (setting == SETTING_UNCHANGED || setting == settings[feature])
        return true;
    if (holders[feature].hold && setting == SETTING_ON && !holders[feature].hold(err))
        return false;
    if (holders[feature].release && settings[feature] == SETTING_ON)
        holders[feature].release();
    if (setting == SETTING_OFF)
        captures_end_users(feature);
    settings[feature] = (uint8_t)setting;
    return true;
}

static void describe(enum feature feature, struct writer *reply)
{
    struct error obstacle = {0};
    struct writer users = {0};
    is_available(feature, &obstacle);
    captures_list_users(feature, &users);
    bool held = settings[feature] == SETTING_ON && holders[feature].hold;
    feature_state_write(reply, &(struct feature_state){settings[feature], held || users.size > 0,
                                                       obstacle.detail, writer_contents(&users)});
    writer_free(&users);
}

bool features_change(struct reader request, struct writer *reply, struct error *err)
{
    uint8_t wanted[FEATURE_COUNT];
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        wanted[feature] = request.left > 0 ? reader_u8(&request) : SETTING_UNCHANGED;
        if (wanted[feature] > SETTING_UNCHANGED)
            return error_set(err, ERR_INVALID, "the request names an unknown setting");
        if (wanted[feature] == SETTING_ON && !is_available(feature, err))
            return error_wrap(err, "`%s` is not available", feature_names[feature]);
    }
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (!apply(feature, wanted[feature], err))
            return false;

    writer_u64(reply, masks_read_back());
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        describe(feature, reply);
    return true;
}

void features_read_totals(struct writer *reply)
{
    size_t block = writer_block_begin(reply);
    if (masks_is_held(MASK_BASIC_GC)) {
        struct gc_totals totals;
        collections_read_totals(&totals);
        writer_bytes(reply, &totals, sizeof totals);
    }
    writer_block_end(reply, block);

    block = writer_block_begin(reply);
    throws_write_totals(reply);
    writer_block_end(reply, block);
}

void features_reset(void)
{
    struct error ignored;
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        apply(feature, SETTING_AUTO, &ignored);
}
