#include "agent/kinds/requests/request_condition.h"

#include "agent/conditions/known_types.h"
#include "agent/conditions/names_list.h"
#include "profiler/shared/base/glob.h"

#include <stdio.h>

enum fact {
    FACT_VERB,
    FACT_PATH,
    FACT_QUERY,
    FACT_ROUTE,
    FACT_HANDLER,
    FACT_STATUS,
    FACT_ABORTED,
    FACT_DURATION,
    FACT_EXCEPTION,
    FACT_EXCEPTION_TYPE,
    FACT_EXCEPTION_MESSAGE,
    FACT_COUNT
};

static const struct {
    const char *name;
    enum sort sort;
} facts[FACT_COUNT] = {
    {"verb", SORT_TEXT},
    {"path", SORT_TEXT},
    {"query", SORT_TEXT},
    {"route", SORT_TEXT},
    {"handler", SORT_TEXT},
    {"status", SORT_NUMBER},
    {"aborted", SORT_BOOL},
    {"$duration", SORT_DURATION},
    {"$exception", SORT_OBJECT},
    {"$exception.Type", SORT_TYPE},
    {"$exception.Message", SORT_TEXT},
};

/* FACT_COUNT for none. */
static enum fact fact_of(const struct syntax *path)
{
    const struct syntax_step *step = path->steps;
    if (path->root == ROOT_EXCEPTION && path->step_count == 1 && step->kind != STEP_INDEX)
        return step->kind == STEP_TYPE || strcmp(step->name, "Type") == 0 ? FACT_EXCEPTION_TYPE
               : strcmp(step->name, "Message") == 0                       ? FACT_EXCEPTION_MESSAGE
                                                                          : FACT_COUNT;
    if (step || path->root != ROOT_PARAMETER)
        return step                           ? FACT_COUNT
               : path->root == ROOT_DURATION  ? FACT_DURATION
               : path->root == ROOT_EXCEPTION ? FACT_EXCEPTION
                                              : FACT_COUNT;
    enum fact fact = 0;
    while (fact < FACT_COUNT && strcmp(facts[fact].name, path->parameter) != 0)
        fact++;
    return fact;
}

struct checking {
    const struct source *source;
    struct arena *arena;
    struct error *err;
};

static bool refuse_name(const struct checking *c, const struct syntax *path)
{
    char typed[128];
    snprintf(typed, sizeof typed, "%.*s", SPAN_TEXT(c->source, path->span));
    struct names_list names = {0};
    for (enum fact fact = 0; fact < FACT_COUNT; fact++)
        names_list_add(&names, facts[fact].name);
    source_error(c->source, path->span, c->err, "a request has no \"%s\", and text needs quotes",
                 typed);
    return names_list_explain(&names, typed, "Names", c->err);
}

static enum sort sort_of(const struct syntax *side)
{
    static const enum sort sorts[] = {[OP_NULL] = SORT_NULL,
                                      [OP_FALSE] = SORT_BOOL,
                                      [OP_TRUE] = SORT_BOOL,
                                      [OP_NUMBER] = SORT_NUMBER,
                                      [OP_TEXT] = SORT_TEXT};
    if (side->opcode == OP_NUMBER && side->number.flags & NUMBER_DURATION)
        return SORT_DURATION;
    return side->opcode < OP_PATH    ? sorts[side->opcode]
           : side->opcode == OP_PATH ? facts[fact_of(side)].sort
                                     : SORT_BOOL;
}

static bool check(const struct checking *c, struct syntax *node);

static bool check_test(const struct checking *c, struct syntax *test)
{
    struct syntax *left = test->first, *right = left->next;
    bool names_type = left->opcode == OP_PATH && fact_of(left) == FACT_EXCEPTION_TYPE;
    if (names_type && syntax_is_name(right) && !syntax_make_text(right, true, c->arena))
        return error_out_of_memory(c->err);
    if (!check(c, left) || !check(c, right))
        return false;
    enum sort a = sort_of(left), b = sort_of(right);
    a = a == SORT_TYPE ? SORT_TEXT : a;
    b = b == SORT_TYPE ? SORT_TEXT : b;
    bool fits = test->opcode >= OP_CONTAINS   ? a == SORT_TEXT && b == SORT_TEXT
                : test->opcode > OP_NOT_EQUAL ? a == b && (a == SORT_NUMBER || a == SORT_DURATION)
                                              : a == b || a == SORT_NULL || b == SORT_NULL;
    return fits || source_error(c->source, test->span, c->err,
                                "these cannot be compared; write as in `status >= 500`, `$duration "
                                "> 250ms`, `verb == \"POST\"` or `$exception != null`");
}

static bool check_truth(const struct checking *c, struct syntax *node)
{
    return check(c, node) &&
           (sort_of(node) == SORT_BOOL ||
            source_error(c->source, node->span, c->err,
                         "this is neither true nor false; compare it with something"));
}

static bool check(const struct checking *c, struct syntax *node)
{
    if (node->opcode == OP_PATH)
        return fact_of(node) != FACT_COUNT || refuse_name(c, node);
    if (node->opcode >= OP_EQUAL)
        return check_test(c, node);
    for (struct syntax *operand = node->first; operand; operand = operand->next)
        if (!check_truth(c, operand))
            return false;
    return true;
}

/* A bit for each. */
static uint32_t facts_in(const struct syntax *node)
{
    uint32_t all = node->opcode == OP_PATH ? 1U << fact_of(node) : 0;
    for (const struct syntax *operand = node->first; operand; operand = operand->next)
        all |= facts_in(operand);
    return all;
}

bool request_condition_parse(struct request_condition *condition, const char *text,
                             struct error *err)
{
    *condition = (struct request_condition){0};
    if (!text || !text[strspn(text, " \t\r\n")])
        return true;
    const struct source source = {text, "when", -1};
    condition->root = syntax_parse_condition(&source, &condition->arena, err);
    if (!condition->root ||
        !check_truth(&(struct checking){&source, &condition->arena, err}, condition->root))
        return false;
    condition->reads_values = facts_in(condition->root) &
                              (1U << FACT_PATH | 1U << FACT_QUERY | 1U << FACT_EXCEPTION_MESSAGE);
    return true;
}

void request_condition_free(struct request_condition *condition)
{
    arena_free(&condition->arena);
}

struct operand {
    bool is_null, is_type;
    double number; /* also a truth, and nanoseconds */
    const char *text;
};

static struct operand text_or_null(const char *text)
{
    return (struct operand){.is_null = !*text, .text = text};
}

static struct operand read_fact(enum fact fact, const struct request_event *request)
{
    struct reader causes = request->causes;
    const char *type = reader_string(&causes), *message = reader_string(&causes);
    const struct operand all[FACT_COUNT] = {
        [FACT_VERB] = {.text = request->verb},
        [FACT_PATH] = {.text = request->path},
        [FACT_QUERY] = {.text = request->query},
        [FACT_ROUTE] = text_or_null(request->route),
        [FACT_HANDLER] = text_or_null(request->handler),
        [FACT_STATUS] = {.is_null = request->figures.status == 0,
                         .number = request->figures.status},
        [FACT_ABORTED] = {.number = (request->figures.flags & REQUEST_ABORTED) != 0},
        [FACT_DURATION] = {.number = (double)request->figures.duration_ns},
        [FACT_EXCEPTION] = {.is_null = !*type},
        [FACT_EXCEPTION_TYPE] = {.is_null = !*type, .is_type = true, .text = type},
        [FACT_EXCEPTION_MESSAGE] = {.is_null = !*type, .text = message},
    };
    return all[fact];
}

static bool is_met(const struct syntax *node, const struct request_event *request);

static struct operand evaluate(const struct syntax *node, const struct request_event *request)
{
    if (node->opcode == OP_PATH)
        return read_fact(fact_of(node), request);
    if (node->opcode == OP_NUMBER)
        return (struct operand){.number = node->number.flags & NUMBER_DURATION
                                              ? (double)node->number.nanoseconds
                                              : node->number.real};
    if (node->opcode < OP_PATH)
        return (struct operand){.is_null = node->opcode == OP_NULL,
                                .number = node->opcode == OP_TRUE,
                                .text = node->text};
    return (struct operand){.number = is_met(node, request)};
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(end) <= strlen(text) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool are_equal(struct operand a, struct operand b)
{
    if (a.is_null || b.is_null)
        return a.is_null == b.is_null;
    if (!a.text || !b.text)
        return a.number == b.number;
    if (b.is_type && !a.is_type)
        return are_equal(b, a);
    return a.is_type ? glob_matches_end(reader_of(b.text, strlen(b.text)),
                                        reader_of(a.text, strlen(a.text)), false)
                     : strcmp(a.text, b.text) == 0;
}

static bool passes(enum opcode test, struct operand a, struct operand b)
{
    if (test <= OP_NOT_EQUAL)
        return are_equal(a, b) == (test == OP_EQUAL);
    if (a.is_null || b.is_null)
        return false;
    if (test >= OP_CONTAINS)
        return a.text && b.text &&
               (test == OP_CONTAINS      ? strstr(a.text, b.text) != NULL
                : test == OP_STARTS_WITH ? starts_with(a.text, b.text)
                                         : ends_with(a.text, b.text));
    return test == OP_LESS            ? a.number < b.number
           : test == OP_LESS_OR_EQUAL ? a.number <= b.number
           : test == OP_GREATER       ? a.number > b.number
                                      : a.number >= b.number;
}

static bool is_met(const struct syntax *node, const struct request_event *request)
{
    if (node->opcode <= OP_PATH)
        return evaluate(node, request).number != 0;
    if (node->opcode == OP_NOT)
        return !is_met(node->first, request);
    if (node->opcode >= OP_EQUAL)
        return passes(node->opcode, evaluate(node->first, request),
                      evaluate(node->first->next, request));
    for (const struct syntax *operand = node->first; operand; operand = operand->next)
        if (is_met(operand, request) == (node->opcode == OP_OR))
            return node->opcode == OP_OR;
    return node->opcode == OP_AND;
}

/* An error page hides the exception and the route of a request that began before the capture. */
static bool may_lack_facts(const struct syntax *root, const struct request_event *request)
{
    const struct request_figures *figures = &request->figures;
    uint32_t unknown = *request->route ? 0 : 1U << FACT_ROUTE | 1U << FACT_HANDLER;
    if (request->causes.left == 0 && figures->status >= FIRST_FAILING_STATUS)
        unknown |= 1U << FACT_EXCEPTION | 1U << FACT_EXCEPTION_TYPE | 1U << FACT_EXCEPTION_MESSAGE;
    return figures->flags & REQUEST_BEGAN_EARLIER && facts_in(root) & unknown;
}

enum request_verdict request_condition_judge(const struct request_condition *condition,
                                             const struct request_event *request)
{
    if (!condition->root)
        return REQUEST_MEETS;
    bool meets = is_met(condition->root, request);
    struct request_event bound = *request;
    const int64_t bounds_ns[] = {request->figures.least_ns, request->figures.most_ns,
                                 request->figures.flags & REQUEST_BEGAN_EARLIER ? INT64_MAX : 0};
    for (size_t i = 0; i < COUNT_OF(bounds_ns); i++) {
        bound.figures.duration_ns = bounds_ns[i];
        if (bounds_ns[i] > 0 && is_met(condition->root, &bound) != meets)
            return REQUEST_UNDECIDED;
    }
    return meets                                      ? REQUEST_MEETS
           : may_lack_facts(condition->root, request) ? REQUEST_UNDECIDED
                                                      : REQUEST_FAILS;
}
