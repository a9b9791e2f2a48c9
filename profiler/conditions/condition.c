/* A condition has three answers besides true and false, and `&&` and `||` need them only when the
 * other operands do not settle the matter.
 *
 * One that uses the outcome is judged twice. On entry, each part that stands beside the outcome but
 * does not use it is saved in the memo: a u16 node id, a u16 size, and a truth or an operand. */
#include "profiler/conditions/condition.h"

#include "profiler/conditions/compare.h"
#include "profiler/conditions/path.h"
#include "profiler/conditions/prefilter.h"

#include <stdalign.h>
#include <stdlib.h>

struct condition {
    struct program program;
    struct prefilter *prefilter;
};

struct judgement {
    struct scope scope;
    struct writer *saving; /* on entry */
    struct reader saved;   /* on exit */
};

struct condition *condition_load(struct reader bytecode, uint32_t method_count, struct error *err)
{
    struct condition *condition = calloc(1, sizeof *condition);
    if (!condition) {
        error_out_of_memory(err);
        return NULL;
    }
    if (!program_load(&condition->program, bytecode, method_count, err) ||
        (condition->program.root_count != 1 &&
         !error_set(err, ERR_INTERNAL, "a condition must be one expression"))) {
        condition_free(condition);
        return NULL;
    }
    condition->prefilter = prefilter_create(&condition->program);
    return condition;
}

void condition_free(struct condition *condition)
{
    if (!condition)
        return;
    prefilter_free(condition->prefilter);
    program_free(&condition->program);
    free(condition);
}

const struct prefilter *condition_prefilter(const struct condition *condition)
{
    return condition->prefilter;
}

static int64_t least_duration_ns(const struct node *node)
{
    if (node->opcode != OP_GREATER && node->opcode != OP_GREATER_OR_EQUAL)
        return 0;
    const struct node *left = node->first, *right = left->next;
    bool is_duration = left->opcode == OP_PATH && left->path.root == ROOT_DURATION &&
                       left->path.step_count == 0 && right->opcode == OP_NUMBER &&
                       right->number.flags & NUMBER_DURATION;
    return is_duration ? MAX_OF(right->number.nanoseconds, 0) : 0;
}

int64_t condition_least_duration_ns(const struct condition *condition)
{
    const struct node *root = condition->program.roots;
    int64_t least_ns = least_duration_ns(root);
    for (const struct node *part = root->first; root->opcode == OP_AND && part; part = part->next)
        least_ns = MAX_OF(least_ns, least_duration_ns(part));
    return least_ns;
}

bool condition_tests_only_duration(const struct condition *condition)
{
    return least_duration_ns(condition->program.roots) > 0;
}

/* The memo. What does not fit is left out, and is unknown on exit. */

static size_t save_begin(struct writer *memo, const struct node *node)
{
    size_t start = memo->size;
    writer_u32(memo, node->id);
    return start;
}

static void save_end(struct writer *memo, size_t start, const struct node *node)
{
    if (memo->failed)
        writer_rewind(memo, start);
    else
        writer_patch_u32(memo, start,
                         node->id | (uint32_t)(memo->size - start - sizeof(uint32_t)) << 16);
}

static struct reader find_saved(struct reader memo, const struct node *node)
{
    while (!memo.failed) {
        uint16_t id = reader_u16(&memo);
        struct reader saved = reader_part(&memo, reader_u16(&memo));
        if (id == node->id)
            return saved;
    }
    return memo;
}

/* Operands */

static enum truth judge(struct judgement *judgement, const struct node *node);

static void operand_of_end(struct scope *scope, const struct path *path, struct value end,
                           struct operand *out)
{
    operand_of_value(&scope->reading, end, out);
    if (end.layout == &path_layout_type)
        out->type = scope->made.type;
    else if (path->root == ROOT_DURATION)
        out->kind = OPERAND_DURATION;
}

/* An operand that is itself a test has been judged already, which keeps the large frames of
 * comparisons out of the recursion. */
static void take_operand(struct judgement *judgement, const struct node *node, enum truth truth,
                         struct operand *out)
{
    struct scope *scope = &judgement->scope;
    if (node_is_literal(node))
        operand_of_literal(node, out);
    else if (node->opcode != OP_PATH)
        *out = (struct operand){.kind = truth == TRUTH_UNKNOWN ? OPERAND_UNKNOWN : OPERAND_BOOL,
                                .truth = truth == TRUTH_TRUE};
    else if (judgement->saving || node->uses_outcome)
        operand_of_end(scope, &node->path, path_follow(scope, &node->path), out);
    else
        operand_restore(find_saved(judgement->saved, node), out);
}

NEVER_INLINE static void save_operand(struct judgement *judgement, const struct node *node)
{
    if (node->opcode != OP_PATH || node->uses_outcome)
        return;
    struct operand operand;
    take_operand(judgement, node, TRUTH_UNKNOWN, &operand);
    size_t start = save_begin(judgement->saving, node);
    operand_save(&judgement->scope.reading, &operand, judgement->saving);
    save_end(judgement->saving, start, node);
}

/* Tests */

/* Judges one operand of `parent`, by way of the memo if only the parent uses the outcome. */
static enum truth judge_part(struct judgement *judgement, const struct node *parent,
                             const struct node *node)
{
    if (node->uses_outcome || !parent->uses_outcome)
        return judge(judgement, node);
    if (!judgement->saving) {
        struct reader saved = find_saved(judgement->saved, node);
        return saved.failed ? TRUTH_UNKNOWN : reader_u16(&saved);
    }
    enum truth truth = judge(judgement, node);
    size_t start = save_begin(judgement->saving, node);
    writer_u16(judgement->saving, (uint16_t)truth);
    save_end(judgement->saving, start, node);
    return truth;
}

static enum truth judge_chain(struct judgement *judgement, const struct node *node)
{
    enum truth decisive = node->opcode == OP_OR ? TRUTH_TRUE : TRUTH_FALSE;
    enum truth result = node->opcode == OP_OR ? TRUTH_FALSE : TRUTH_TRUE;
    for (const struct node *part = node->first; part; part = part->next) {
        enum truth truth = judge_part(judgement, node, part);
        if (truth == decisive)
            return decisive;
        if (truth >= TRUTH_LATER && result != TRUTH_LATER)
            result = truth;
    }
    return result;
}

NEVER_INLINE static enum truth compare_operands(struct judgement *judgement,
                                                const struct node *node, enum truth left_truth,
                                                enum truth right_truth)
{
    struct operand left, right;
    take_operand(judgement, node->first, left_truth, &left);
    take_operand(judgement, node->first->next, right_truth, &right);
    return compare_test(&judgement->scope.reading, node->opcode, &left, &right);
}

static enum truth judge_comparison(struct judgement *judgement, const struct node *node)
{
    const struct node *left = node->first, *right = left->next;
    enum truth left_truth = left->opcode > OP_PATH ? judge_part(judgement, node, left) : 0;
    enum truth right_truth = right->opcode > OP_PATH ? judge_part(judgement, node, right) : 0;
    if (!node->uses_outcome || !judgement->saving)
        return compare_operands(judgement, node, left_truth, right_truth);
    save_operand(judgement, left);
    save_operand(judgement, right);
    return TRUTH_LATER;
}

NEVER_INLINE static enum truth compare_end(struct scope *scope, const struct node *node,
                                           struct value end)
{
    struct operand left, right;
    operand_of_end(scope, &node->first->path, end, &left);
    operand_of_literal(node->first->next, &right);
    return compare_test(&scope->reading, node->opcode, &left, &right);
}

static enum truth judge_shortcut(struct scope *scope, const struct node *node)
{
    const struct node *literal = node->first->next;
    struct value end = path_follow(scope, &node->first->path);
    uint64_t bits;
    if (node->shortcut == SHORTCUT_INTEGER) {
        if (end.layout->kind == LAYOUT_INTEGER && end.layout->is_signed &&
            value_bits(&scope->reading, end, &bits))
            return compare_accepts(node->opcode, ORDER_OF((int64_t)bits, literal->number.integer));
    } else if (end.layout == &layout_string && end.trusted) {
        const struct literal *text = value_memory(end, 0), *wanted = literal->text.units;
        bool equal = text->length == wanted->length &&
                     memcmp(text->units, wanted->units, wanted->length * sizeof(uint16_t)) == 0;
        return equal == (node->opcode == OP_EQUAL);
    }
    return compare_end(scope, node, end);
}

/* Only `true` is true: null is not. */
NEVER_INLINE static enum truth judge_value(struct judgement *judgement, const struct node *node)
{
    if (node->uses_outcome && judgement->saving)
        return TRUTH_LATER;
    struct operand operand;
    take_operand(judgement, node, TRUTH_UNKNOWN, &operand);
    if (operand.kind == OPERAND_UNKNOWN)
        return TRUTH_UNKNOWN;
    return operand.kind == OPERAND_BOOL && operand.truth;
}

static enum truth judge(struct judgement *judgement, const struct node *node)
{
    if (node->shortcut != SHORTCUT_NONE)
        return judge_shortcut(&judgement->scope, node);
    if (node->opcode >= OP_EQUAL)
        return judge_comparison(judgement, node);
    if (node->opcode > OP_NOT)
        return judge_chain(judgement, node);
    if (node->opcode < OP_NOT)
        return judge_value(judgement, node);
    enum truth truth = judge(judgement, node->first);
    return truth >= TRUTH_LATER ? truth : truth == TRUTH_FALSE;
}

static enum verdict verdict_of(enum truth truth, const struct reading *reading)
{
    if (truth == TRUTH_FALSE || truth == TRUTH_TRUE)
        return truth == TRUTH_TRUE ? VERDICT_YES : VERDICT_NO;
    if (reading->asked && !reading->last_try)
        return VERDICT_WAIT;
    return truth == TRUTH_LATER ? VERDICT_LATER : VERDICT_UNDECIDED;
}

enum verdict condition_judge_entry(const struct condition *condition, uint32_t method_index,
                                   const struct frame *frame, struct writer *memo)
{
    struct judgement judgement = {
        .scope = {.reading = reading_of(frame),
                  .frame = frame,
                  .parameters = program_parameters(&condition->program, method_index)},
        .saving = memo,
    };
    enum truth truth = judge(&judgement, condition->program.roots);
    enum verdict verdict = verdict_of(truth, &judgement.scope.reading);
    if (verdict != VERDICT_LATER)
        writer_rewind(memo, 0);
    if (condition->prefilter && verdict != VERDICT_WAIT)
        prefilter_learn(condition->prefilter, method_index, frame);
    return verdict;
}

enum verdict condition_judge_exit(const struct condition *condition, uint32_t method_index,
                                  const struct frame *frame, int64_t duration_ns,
                                  struct reader memo)
{
    static const struct frame unfinished = {.last_try = true};
    /* Saved text is compared where it lies, and the caller's copy may not be aligned for that. */
    alignas(uint16_t) uint8_t aligned[CONDITION_MEMO_MAX_BYTES];
    if ((uintptr_t)memo.next % alignof(uint16_t) != 0 && memo.left <= sizeof aligned)
        memo.next = memcpy(aligned, memo.next, memo.left);

    struct judgement judgement = {
        .scope = {.reading = reading_of(frame ? frame : &unfinished),
                  .frame = frame,
                  .duration_ns = duration_ns},
        .saved = memo,
    };
    judgement.scope.parameters = program_parameters(&condition->program, method_index);
    if (!condition->program.roots->uses_outcome)
        return VERDICT_UNDECIDED;
    return verdict_of(judge(&judgement, condition->program.roots), &judgement.scope.reading);
}
