#include "agent/monitoring/features.h"

#include "agent/recording/fields.h"
#include "agent/support/document.h"

static const char *const setting_names[] = {
    [SETTING_AUTO] = "auto", [SETTING_ON] = "on", [SETTING_OFF] = "off", NULL};

bool masks_parse_changes(const json_t *body, struct mask_changes *changes, struct error *err)
{
    struct field fields[FEATURE_COUNT + 1] = {0};
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        fields[i] = (struct field){feature_names[i], FIELD_CHOICE, .fallback = SETTING_UNCHANGED,
                                   .choices = setting_names};
    json_t *values = fields_check(body, (const struct field *const[]){fields, NULL}, err);
    for (size_t i = 0; values && i < FEATURE_COUNT; i++)
        changes->settings[i] = (uint8_t)fields_number(values, feature_names[i]);
    json_decref(values);
    return values != NULL;
}

static json_t *describe_feature(struct reader *answer)
{
    struct feature_state state;
    if (!feature_state_read(answer, &state))
        return NULL;
    json_t *users = json_array();
    while (state.used_by.left > 0 && !state.used_by.failed)
        json_array_append_new(users, json_string(reader_string(&state.used_by)));
    bool available = state.obstacle[0] == '\0';
    return json_pack("{s:b, s:s*, s:s, s:b, s:o}", "available", available, "reason",
                     available ? NULL : state.obstacle, "setting", setting_names[state.setting],
                     "enabled", state.enabled, "used_by", users);
}

static json_t *hex_of(uint32_t bits)
{
    return json_sprintf("0x%08x", bits);
}

static json_t *describe(struct reader answer, struct error *err)
{
    uint64_t mask = reader_u64(&answer);
    json_t *masks = json_pack("{s:o, s:o}", "low", hex_of((uint32_t)mask), "high",
                              hex_of((uint32_t)(mask >> 32)));
    for (size_t i = 0; i < FEATURE_COUNT; i++)
        masks = document_set(masks, feature_names[i], describe_feature(&answer));
    if (!masks)
        error_set(err, ERR_INTERNAL, "the profiler's reply is malformed");
    return masks;
}

json_t *masks_change(struct target *target, const struct mask_changes *changes, struct error *err)
{
    struct message message = {.type = MESSAGE_CHANGE_FEATURES, .fd = -1};
    if (changes)
        writer_bytes(&message.payload, changes->settings, sizeof changes->settings);
    json_t *masks = link_call(target->link, &message, err)
                        ? describe(writer_contents(&message.payload), err)
                        : NULL;
    message_clear(&message);
    return masks;
}
