/* The values that a probe was handed. */
#include "profiler/values/frame_values.h"

#include "profiler/values/layouts/catalog.h"
#include "profiler/values/layouts/shape.h"
#include "profiler/values/reading/items.h"
#include "profiler/values/reading/layout_requests.h"
#include "profiler/values/reading/redaction.h"
#include "profiler/values/reading/resolve.h"
#include "profiler/values/variables.h"

/* The result and the exception of a task that has ended. The rules of access.h hold. */

static struct value task_at(struct reading *reading, const void *task)
{
    return resolve_object(reading, *(const uintptr_t *)task, true);
}

/* Each takes the address of a reference to the task. */
static struct value task_outcome_result(struct reading *reading, const void *task)
{
    static struct field_name result = {.name = "m_result"};
    return value_field(reading, task_at(reading, task), &result);
}

/* A task that is cancelled from outside holds no exception: each await makes one. */
static struct value cancellation(struct reading *reading)
{
    const struct request request = {.kind = REQUEST_CANCELLATION,
                                    .key = lookup_mix(REQUEST_CANCELLATION, 0)};
    const struct layout *layout = lookup_find(&layouts_by_class, request.key);
    return value_of(layout ? layout : layout_requests_ask(reading, &request));
}

/* What awaiting it throws. */
static struct value task_outcome_exception(struct reading *reading, const void *task)
{
    static struct field_name state = {.name = "m_stateFlags"},
                             extras = {.name = "m_contingentProperties"},
                             its_holder = {.name = "m_exceptionsHolder"},
                             faults = {.name = "m_faultExceptions"},
                             cause = {.name = "m_cancellationException"},
                             exception = {.name = "_exception"};
    struct value object = task_at(reading, task);
    int64_t flags;
    if (!value_integer(reading, value_field(reading, object, &state), &flags))
        return value_of(reading->failure);
    struct value holder = value_field(reading, value_field(reading, object, &extras), &its_holder);
    struct value dispatch_info;
    if (flags & TASK_STATE_FAULTED) {
        struct value list = value_field(reading, holder, &faults);
        dispatch_info = list.layout->kind == LAYOUT_LIST ? value_element(reading, list, 0)
                                                         : value_of(value_surprise(list));
    } else {
        dispatch_info = value_field(reading, holder, &cause);
        if (dispatch_info.layout == &layout_null)
            return cancellation(reading);
    }
    struct value thrown = value_field(reading, dispatch_info, &exception);
    return thrown.layout == &layout_null ? value_of(&layout_unfamiliar) : thrown;
}

static const struct layout not_set = LAYOUT_OF_PROBLEM("an out parameter has no value on entry");
static const struct layout no_type_arguments =
    LAYOUT_OF_PROBLEM("its generic type is not known here");
static const struct layout handed_on =
    LAYOUT_OF_PROBLEM("the method ended in a tail call, so its callee has the result");
static const struct layout null_task = LAYOUT_OF_PROBLEM("it returned null in place of a task");
static const struct layout discarded =
    LAYOUT_OF_PROBLEM("its ValueTask was consumed as one that has no result");
static const struct layout forgotten =
    LAYOUT_OF_PROBLEM("too many other exceptions were thrown while it was in flight");
static const struct layout gone =
    LAYOUT_OF_PROBLEM("the method had returned by the time that its task ended");

static uint32_t type_argument_count(const struct frame *frame)
{
    return frame->shape->type_generic_count + frame->shape->method_generic_count;
}

static inline uint64_t key_of(const struct frame *frame)
{
    uint64_t key = (uintptr_t)frame->shape;
    for (uint32_t i = 0; i < type_argument_count(frame); i++)
        key = lookup_mix(lookup_mix(key, i), frame->type_arguments[i]);
    return key;
}

static const struct slots *ask_for_slots(struct reading *reading, const struct frame *frame,
                                         enum request_kind kind)
{
    struct request request = {.kind = kind,
                              .key = key_of(frame),
                              .shape = frame->shape,
                              .type_arguments = frame->type_arguments,
                              .type_argument_count = type_argument_count(frame)};
    reading->failure = layout_requests_ask(reading, &request);
    return NULL;
}

/* NULL sets reading->failure. */
static inline const struct slots *find_slots(struct reading *reading, const struct frame *frame)
{
    if (type_argument_count(frame) > 0 && !frame->type_arguments) {
        reading->failure = &no_type_arguments;
        return NULL;
    }
    const struct slots *slots = lookup_find(&slots_by_frame, key_of(frame));
    return slots ? slots : ask_for_slots(reading, frame, REQUEST_FRAME);
}

bool values_prefetch(const struct frame *frame)
{
    struct reading reading = reading_of(frame);
    if (type_argument_count(frame) == 0 || frame->type_arguments)
        ask_for_slots(&reading, frame, REQUEST_PREFETCH);
    return !reading.asked;
}

bool values_prefetch_exception(const void *exception)
{
    const struct frame frame = {.exception = exception};
    struct reading reading = reading_of(&frame);
    value_of_exception(&reading, &frame);
    return !reading.asked;
}

static struct value without_text(struct value value)
{
    bool is_text = value.layout->kind == LAYOUT_TEXT || value.layout->is_bytes;
    return is_text ? value_of(&layout_redacted) : value;
}

static inline struct value value_in(struct reading *reading, const struct slot_layout *slot,
                                    const void *address)
{
    if (slot->secrecy == SECRET_ALWAYS)
        return value_of(&layout_redacted);
    struct value value = value_at(reading, slot->type, (uintptr_t)address, true);
    return slot->secrecy == SECRET_IF_TEXT ? without_text(value) : value;
}

/* Even a secret is left out where it has no value. */
NEVER_INLINE static struct value value_of_variable(struct reading *reading,
                                                   const struct frame *frame,
                                                   const struct slot_layout *slot, const void *root)
{
    struct value value = variables_read(reading, frame, slot, root);
    if (value.layout == &layout_unassigned || value.layout == &layout_pending)
        return value;
    return slot->secrecy == SECRET_IF_TEXT
               ? without_text(value)
               : redaction_apply(slot->secrecy == SECRET_ALWAYS ? &layout_redacted : NULL, value);
}

static inline struct value value_on_entry(struct reading *reading, const struct frame *frame,
                                          const struct slot_layout *slot, const void *address)
{
    return frame->presences ? value_of_variable(reading, frame, slot, address)
                            : value_in(reading, slot, address);
}

static const struct layout *bar_by_labels(struct reading *reading, const struct frame *frame,
                                          const struct slots *slots)
{
    const struct layout *bar = NULL;
    for (uint32_t i = 0; i < frame->shape->parameter_count && !bar; i++) {
        if (!slots->parameters[i].is_label || frame->shape->passing[i] == PASS_OUT)
            continue;
        struct value label =
            value_on_entry(reading, frame, &slots->parameters[i], frame->parameters[i]);
        bar = label.layout == &layout_unassigned ? NULL : redaction_by_label(reading, label);
    }
    return bar;
}

struct value value_of_parameter(struct reading *reading, const struct frame *frame, uint32_t index)
{
    if (!frame->parameters || index >= frame->shape->parameter_count)
        return value_of(&layout_null);
    if (frame->shape->passing[index] == PASS_OUT)
        return value_of(&not_set);
    const struct slots *slots = find_slots(reading, frame);
    if (!slots)
        return value_of(reading->failure);
    const struct slot_layout *slot = &slots->parameters[index];
    const struct layout *bar =
        slot->secrecy == SECRET_BY_LABEL ? bar_by_labels(reading, frame, slots) : NULL;
    struct value value = value_on_entry(reading, frame, slot, frame->parameters[index]);
    return value.layout == &layout_unassigned ? value : redaction_apply(bar, value);
}

enum naming values_naming(const struct frame *frame)
{
    struct reading reading = reading_of(frame);
    const struct slots *slots = find_slots(&reading, frame);
    if (!slots || !slots->has_names)
        return slots ? NAMING_HARMLESS : NAMING_SECRET;
    if (bar_by_labels(&reading, frame, slots))
        return NAMING_SECRET;
    for (uint32_t i = 0; i < frame->shape->parameter_count; i++)
        if (slots->parameters[i].may_name_result && !slots->parameters[i].is_label &&
            redaction_is_bare_name(&reading,
                                   value_in(&reading, &slots->parameters[i], frame->parameters[i])))
            return NAMING_SECRET_TEXT;
    return NAMING_HARMLESS;
}

/* A result or an out parameter. */
static struct value as_named(const struct frame *frame, struct value value)
{
    if (frame->naming == NAMING_SECRET && value.layout != &layout_null)
        return redaction_apply(&layout_redacted, value);
    return frame->naming == NAMING_SECRET_TEXT ? without_text(value) : value;
}

static struct value value_on_return(struct reading *reading, const struct frame *frame,
                                    const struct slots *slots, uint32_t index)
{
    uint32_t place = 0;
    for (uint32_t i = 0; i < index; i++)
        place += frame->shape->passing[i] != PASS_BY_VALUE;
    return value_in(reading, &slots->parameters[index], frame->parameters[place]);
}

static const struct layout *bar_by_labels_on_return(struct reading *reading,
                                                    const struct frame *frame,
                                                    const struct slots *slots)
{
    const struct layout *bar = frame->naming == NAMING_SECRET ? &layout_redacted : NULL;
    for (uint32_t i = 0; i < frame->shape->parameter_count && !bar; i++)
        if (slots->parameters[i].is_label && frame->shape->passing[i] != PASS_BY_VALUE)
            bar = redaction_by_label(reading, value_on_return(reading, frame, slots, i));
    return bar;
}

struct value value_of_out_parameter(struct reading *reading, const struct frame *frame,
                                    uint32_t index)
{
    if (!frame->parameters)
        return value_of(&gone);
    const struct slots *slots = find_slots(reading, frame);
    if (!slots)
        return value_of(reading->failure);
    const struct layout *bar = slots->parameters[index].secrecy == SECRET_BY_LABEL
                                   ? bar_by_labels_on_return(reading, frame, slots)
                                   : NULL;
    struct value value = redaction_apply(bar, value_on_return(reading, frame, slots, index));
    return slots->has_names && frame->shape->passing[index] == PASS_OUT ? as_named(frame, value)
                                                                        : value;
}

struct value value_of_this(struct reading *reading, const struct frame *frame)
{
    if (!frame->self)
        return frame->subject ? *frame->subject : value_of(&layout_null);
    const struct slots *slots = find_slots(reading, frame);
    return slots ? value_on_entry(reading, frame, &slots->self, frame->self)
                 : value_of(reading->failure);
}

/* It is read by the layout of what holds it, which can't be of another type than it seems. */
static struct value result_from_elsewhere(struct reading *reading, const struct frame *frame)
{
    if (frame->result_secrecy == SECRET_ALWAYS)
        return value_of(&layout_redacted);
    if (frame->outcome_place == OUTCOME_IN_TASK)
        return task_outcome_result(reading, frame->result);
    const struct frame *source = frame->result;
    return source->result ? value_of_result(reading, source) : value_of(&discarded);
}

struct value value_of_result(struct reading *reading, const struct frame *frame)
{
    if (frame->outcome_place == OUTCOME_IN_NULL_TASK)
        return value_of(&null_task);
    if (!frame->result)
        return value_of(frame->result_is_handed_on ? &handed_on : &layout_null);
    if (frame->outcome_place != OUTCOME_HERE) {
        struct value value = result_from_elsewhere(reading, frame);
        return frame->result_secrecy == SECRET_BY_LABEL ? as_named(frame, value) : value;
    }
    const struct slots *slots = find_slots(reading, frame);
    if (!slots)
        return value_of(reading->failure);
    struct value value = value_in(reading, &slots->result, frame->result);
    return slots->result.secrecy == SECRET_BY_LABEL ? as_named(frame, value) : value;
}

struct value value_of_exception(struct reading *reading, const struct frame *frame)
{
    if (!frame->exception)
        return value_of(&layout_null);
    if (frame->outcome_place == OUTCOME_IN_TASK)
        return task_outcome_exception(reading, frame->exception);
    if (frame->outcome_place == OUTCOME_FORGOTTEN)
        return value_of(&forgotten);
    return value_at(reading, &layout_reference, (uintptr_t)frame->exception, true);
}

bool values_are_laid_out(const struct frame *frame)
{
    struct reading reading = reading_of(frame);
    find_slots(&reading, frame);
    return !reading.asked;
}

bool values_read_returned_task(const struct frame *frame, const void *task,
                               struct returned_task *out)
{
    static struct field_name its_object = {.name = "_obj"}, its_token = {.name = "_token"},
                             its_result = {.name = "_result"};
    struct reading reading = reading_of(frame);
    const struct slots *slots = find_slots(&reading, frame);
    if (!slots)
        return false;
    *out = (struct returned_task){.result_secrecy = slots->result.secrecy};
    if (!slots->value_task) {
        out->object = *(const void *const *)task;
        return true;
    }
    const struct member *object = layout_field(slots->value_task, &its_object),
                        *token = layout_field(slots->value_task, &its_token),
                        *result = layout_field(slots->value_task, &its_result);
    if (!object || object->type != &layout_reference || !token || token->type != &layout_short ||
        (!result && frame->shape->result.left > 0))
        return false;
    const uint8_t *bytes = task;
    memcpy(&out->object, bytes + object->offset, sizeof out->object);
    memcpy(&out->token, bytes + token->offset, sizeof out->token);
    out->result = result ? bytes + result->offset : NULL;
    return true;
}

static const struct layout *lasting_storage(const struct frame *frame, const uint32_t *index)
{
    if (shape_needs_type_arguments(frame->shape))
        return NULL;
    const struct slots *slots = lookup_find(&slots_by_frame, (uintptr_t)frame->shape);
    if (!slots)
        return &layout_pending;
    const struct slot_layout *slot = index ? &slots->parameters[*index] : &slots->self;
    bool is_plain = !frame->presences ||
                    (slot->step_count == 0 && frame->presences[slot->variable] == PRESENCE_SURE);
    return is_plain && slot->secrecy == SECRET_NEVER ? slot->type : NULL;
}

const struct layout *storage_of_parameter(const struct frame *frame, uint32_t index)
{
    return frame->parameters && index < frame->shape->parameter_count
               ? lasting_storage(frame, &index)
               : NULL;
}

const struct layout *storage_of_this(const struct frame *frame)
{
    return lasting_storage(frame, NULL);
}
