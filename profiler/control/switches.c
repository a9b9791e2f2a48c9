#include "profiler/control/switches.h"

#include "profiler/control/capture_slots.h"
#include "profiler/kinds/exceptions/throws.h"
#include "profiler/kinds/gc/collections.h"
#include "profiler/runtime/event_mask.h"

static bool hold_rejit(struct error *err)
{
    return event_mask_acquire(MASK_REJIT, err);
}

static void release_rejit(void)
{
    event_mask_release(MASK_REJIT);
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

static bool apply(enum feature feature, enum feature_setting setting, struct error *err)
{
    if (setting == SETTING_UNCHANGED || setting == feature_settings[feature])
        return true;
    if (holders[feature].hold && setting == SETTING_ON && !holders[feature].hold(err))
        return false;
    if (holders[feature].release && feature_settings[feature] == SETTING_ON)
        holders[feature].release();
    if (setting == SETTING_OFF)
        capture_slots_end_users(feature);
    feature_settings[feature] = (uint8_t)setting;
    return true;
}

static void describe(enum feature feature, struct writer *reply)
{
    struct error obstacle = {0};
    struct writer users = {0};
    features_check(feature, &obstacle);
    capture_slots_list_users(feature, &users);
    bool held = feature_settings[feature] == SETTING_ON && holders[feature].hold;
    feature_state_write(reply,
                        &(struct feature_state){feature_settings[feature], held || users.size > 0,
                                                obstacle.detail, writer_contents(&users)});
    writer_free(&users);
}

bool switches_change(struct reader request, struct writer *reply, struct error *err)
{
    uint8_t wanted[FEATURE_COUNT];
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        wanted[feature] = request.left > 0 ? reader_u8(&request) : SETTING_UNCHANGED;
        if (wanted[feature] > SETTING_UNCHANGED)
            return error_set(err, ERR_INVALID, "the request names an unknown setting");
        if (wanted[feature] == SETTING_ON && !features_check(feature, err))
            return error_wrap(err, "`%s` is not available", feature_names[feature]);
    }
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (!apply(feature, wanted[feature], err))
            return false;

    writer_u64(reply, event_mask_read_back());
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        describe(feature, reply);
    return true;
}

void switches_read_totals(struct writer *reply)
{
    size_t block = writer_block_begin(reply);
    if (event_mask_is_held(MASK_BASIC_GC)) {
        struct gc_totals totals;
        collections_read_totals(&totals);
        writer_bytes(reply, &totals, sizeof totals);
    }
    writer_block_end(reply, block);

    block = writer_block_begin(reply);
    throws_write_totals(reply);
    writer_block_end(reply, block);
}

void switches_reset(void)
{
    struct error ignored;
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++)
        apply(feature, SETTING_AUTO, &ignored);
}
