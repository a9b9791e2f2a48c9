/* Finds the way to a test's field, from one call's values. */
#include "profiler/conditions/bound_test.h"
#include "profiler/shared/base/spell.h"
#include "profiler/values/frame_values.h"
#include "profiler/values/reading/items.h"

static const struct node *path_of(const struct node *test)
{
    return test->opcode == OP_PATH ? test : test->first;
}

bool bound_test_suits(const struct node *test)
{
    if (test->uses_outcome || (test->opcode != OP_PATH && test->opcode < OP_EQUAL))
        return false;
    const struct node *path = path_of(test);
    if (path->opcode != OP_PATH || (path != test && !node_is_literal(path->next)))
        return false;
    for (uint32_t i = 0; i < path->path.step_count; i++)
        if (path->path.steps[i].kind != STEP_MEMBER ||
            path->path.steps[i].builtin == BUILTIN_HAS_VALUE)
            return false;
    return true;
}

struct lesson {
    struct bound_test bound;
    const struct layout *type; /* of what lies at `address` */
    uintptr_t address;
    const struct node *literal;  /* NULL for a path that stands alone */
    enum bound_test_end failure; /* END_UNKNOWN if another call may do better */
    bool met_null;
};

static void move_by(struct lesson *lesson, uint32_t offset, const struct layout *type)
{
    if (lesson->bound.hop_count == 0)
        lesson->bound.offset += offset;
    else
        lesson->bound.hops[lesson->bound.hop_count - 1].offset += offset;
    lesson->address += offset;
    lesson->type = type;
}

/* Goes from a reference to its object's fields. False for any storage that is not plain. */
static bool enter_value(struct lesson *lesson)
{
    if (lesson->type != &layout_reference)
        return !lesson->type->resolve && !value_is_absent(value_of(lesson->type));
    if (lesson->bound.hop_count == BOUND_TEST_MAX_HOPS)
        return false;
    const uintptr_t *object = *(const uintptr_t *const volatile *)lesson->address;
    const struct layout *layout = object ? lookup_find(&layouts_by_class, *object) : NULL;
    if (!layout) {
        lesson->failure = END_UNKNOWN;
        lesson->met_null = !object;
        return false;
    }
    lesson->bound.hops[lesson->bound.hop_count++] = (struct hop){*object, OBJECT_FIELDS_OFFSET};
    lesson->address = (uintptr_t)object + OBJECT_FIELDS_OFFSET;
    lesson->type = layout;
    return !layout->resolve && !layout->collectible && !value_is_absent(value_of(layout));
}

static bool take_step(struct lesson *lesson, struct step *step)
{
    uint32_t offset;
    const struct member *member = layout_member(lesson->type, &step->member);
    if (!member && layout_length_offset(lesson->type, &offset)) {
        move_by(lesson, offset, &layout_int);
        return step->builtin == BUILTIN_LENGTH;
    }
    if (!member || member->compute || member->is_indirect || member->secrecy != SECRET_NEVER)
        return false;
    move_by(lesson, member->offset, member->type);
    return enter_value(lesson);
}

/* The values of a field of this type that compare so with `limit`. */
static enum bound_test_end learn_range(struct bound_test *bound, const struct layout *type,
                                       enum opcode opcode, __int128 limit)
{
    if (type->size == 0 || type->size > sizeof(uint64_t))
        return END_NEVER;
    __int128 count = (__int128)1 << type->size * 8;
    __int128 least = type->is_signed ? -count / 2 : 0, most = least + count - 1;
    bool below = compare_accepts(opcode, ORDER_LESS),
         above = compare_accepts(opcode, ORDER_GREATER);
    bool strict = !compare_accepts(opcode, ORDER_EQUAL);
    __int128 low = limit, high = limit;
    bound->negated = opcode == OP_NOT_EQUAL;
    if (below != above) {
        low = below ? least : limit + strict;
        high = below ? limit - strict : most;
    }
    low = MAX_OF(low, least);
    high = MIN_OF(high, most);
    if (low > high) {
        bound->negated = !bound->negated;
        low = least;
        high = most;
    }
    bound->range.low = (uint64_t)low;
    bound->range.span = (uint64_t)(high - low);
    return type->size == 1   ? END_BITS_8
           : type->size == 2 ? END_BITS_16
           : type->size == 4 ? END_BITS_32
                             : END_BITS_64;
}

static enum bound_test_end learn_bool(struct lesson *lesson)
{
    const struct node *literal = lesson->literal;
    enum opcode opcode = lesson->bound.opcode;
    if (literal && (opcode > OP_NOT_EQUAL || literal->opcode > OP_TRUE))
        return END_NEVER;
    bool wanted = !literal || (literal->opcode == OP_TRUE) == (opcode == OP_EQUAL);
    return learn_range(&lesson->bound, lesson->type, wanted ? OP_NOT_EQUAL : OP_EQUAL, 0);
}

/* Whether its fields lie as those of struct scalar do. */
static bool is_plain_decimal(const struct layout *type)
{
    return type->kind == LAYOUT_DECIMAL && type->parts[0]->offset == 0 &&
           type->parts[1]->offset == 4 && type->parts[2]->offset == 8;
}

static enum bound_test_end learn_number(struct lesson *lesson, const struct number_literal *number)
{
    const struct layout *type = lesson->type;
    if (type->kind >= LAYOUT_CHAR && type->kind <= LAYOUT_ENUM && number->is_integer &&
        number->flags & NUMBER_REAL)
        return learn_range(&lesson->bound, type, lesson->bound.opcode, number->integer);
    lesson->bound.number = number;
    if (!(number->flags & NUMBER_REAL))
        return END_NEVER;
    if (type == &layout_float || type == &layout_double)
        return type == &layout_float ? END_SINGLE : END_DOUBLE;
    return is_plain_decimal(type) && number->flags & NUMBER_EXACT ? END_DECIMAL : END_NEVER;
}

static enum bound_test_end learn_text(struct lesson *lesson, const struct text_literal *text)
{
    struct bound_test *bound = &lesson->bound;
    const struct layout *type = lesson->type;
    bool is_equality = bound->opcode <= OP_NOT_EQUAL, is_search = bound->opcode >= OP_CONTAINS;
    uint64_t bits;
    if (type->kind == LAYOUT_ENUM && !is_search && compare_constant_named(type, text, &bits))
        return learn_range(bound, type, bound->opcode,
                           type->is_signed ? (__int128)(int64_t)bits : (__int128)bits);
    if (type->kind == LAYOUT_GUID && is_equality)
        return spell_read_guid(text->utf8, bound->guid) && text->units->length == strlen(text->utf8)
                   ? END_GUID
                   : END_NEVER;
    bound->text = text->units;
    if (type != &layout_string)
        return END_NEVER;
    return is_equality ? END_TEXT_EQUAL : is_search ? END_TEXT_SEARCH : END_NEVER;
}

static enum bound_test_end learn_end(struct lesson *lesson)
{
    const struct node *literal = lesson->literal;
    if (literal && literal->opcode == OP_NULL)
        return lesson->bound.opcode <= OP_NOT_EQUAL ? END_PRESENT : END_NEVER;
    if (lesson->type->kind == LAYOUT_BOOL)
        return learn_bool(lesson);
    if (literal && literal->opcode == OP_TEXT)
        return learn_text(lesson, &literal->text);
    if (literal && literal->opcode == OP_NUMBER && lesson->bound.opcode < OP_CONTAINS)
        return learn_number(lesson, &literal->number);
    return END_NEVER;
}

static bool find_root(struct lesson *lesson, const struct path *path, const uint16_t *parameters,
                      const struct frame *frame)
{
    if (path->root == ROOT_THIS) {
        lesson->type = frame->self ? storage_of_this(frame) : NULL;
        lesson->address = (uintptr_t)frame->self;
    } else {
        uint16_t index = parameters[path->variable];
        lesson->type = index < UINT8_MAX ? storage_of_parameter(frame, index) : NULL;
        lesson->address = lesson->type ? (uintptr_t)frame->parameters[index] : 0;
        lesson->bound.argument = (uint8_t)(index + 1);
    }
    if (lesson->type == &layout_pending)
        lesson->failure = END_UNKNOWN;
    return lesson->type && enter_value(lesson);
}

NEVER_INLINE static enum bound_test_end study(struct bound_test *bound, const struct node *test,
                                              const uint16_t *parameters, const struct frame *frame)
{
    const struct path *path = &path_of(test)->path;
    const struct node *literal = test->opcode == OP_PATH ? NULL : test->first->next;
    bool with_null = literal && literal->opcode == OP_NULL;
    struct lesson lesson = {
        .bound = {.opcode = (uint8_t)test->opcode,
                  .negated = test->opcode == OP_NOT_EQUAL,
                  .if_null = test->opcode == (with_null ? OP_EQUAL : OP_NOT_EQUAL)},
        .literal = literal,
        .failure = END_NEVER,
    };
    bool found = find_root(&lesson, path, parameters, frame);
    uint32_t taken = 0;
    while (found && taken < path->step_count)
        found = take_step(&lesson, &path->steps[taken++]);
    /* `!= null` may wait long for its first object, and needs no class to reject what is null. */
    if (lesson.met_null && taken == path->step_count && with_null && test->opcode == OP_NOT_EQUAL) {
        lesson.bound.hop_count++;
        found = true;
    }
    enum bound_test_end end = found ? learn_end(&lesson) : lesson.failure;
    size_t start = offsetof(struct bound_test, opcode);
    memcpy((char *)bound + start, (char *)&lesson.bound + start, sizeof *bound - start);
    return end;
}

void bound_test_bind(struct bound_test *bound, const struct node *test, const uint16_t *parameters,
                     const struct frame *frame)
{
    uint8_t expected = END_UNKNOWN;
    if (atomic_load_explicit(&bound->end, memory_order_relaxed) == END_UNKNOWN &&
        atomic_compare_exchange_strong(&bound->end, &expected, END_LEARNING))
        atomic_store_explicit(&bound->end, (uint8_t)study(bound, test, parameters, frame),
                              memory_order_release);
}
