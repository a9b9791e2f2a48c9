/* What people type, and the agent's reading of a loaded module to answer them. */
#include "agent/conditions/conditions.h"
#include "agent/kinds/requests/known_routes.h"
#include "agent/methods/search.h"
#include "agent/methods/select.h"
#include "profiler/conditions/condition.h"
#include "profiler/conditions/selection.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/image/oracle.h"
#include "tests/unit/methods/fake_process.h"

enum {
    MAX_METHODS = 1000
};

static const char *const conditions[] = {
    "order?.Lines[0].Price >= 19.90m && !(ratio < 1e-3 || count != 0x7f) && maybe.Value > -1",
    "name == 'a\\'\\u00e9' || \"abc\".Contains(name) || order.Tenant.EndsWith(name) == false",
    "status == Shop.Status.Paid || order.Rights == 'Read, Write' || order.Notes[Paid] == null",
    "$duration > 250ms && $exception.InnerException.Type == TimeoutException || $return > id",
    "order.Stock['a'] > 0 && order.Tags.Contains('x') && thing.$type != null && order.Gift",
    "order.Customer.Name[0] == 'A' && order.Id > '0' && order.Place.X < order.Sizes.Length",
};

static void check_error(const struct error *err)
{
    fuzz_require(err->kind != ERR_INTERNAL &&
                 fuzz_is_utf8(reader_of(err->detail, strlen(err->detail))));
}

static struct fake_process *process_of(const char *path, enum fake_access access)
{
    struct fake_process *process = fake_process_open();
    fake_process_load(process, path, access);
    return process;
}

/* Whatever the agent compiles, the profiler must load. `code` may be NULL. */
static bool compiles(struct catalog *catalog, const struct selected_methods *methods,
                     struct conditions_source source, struct writer *code)
{
    struct conditions_code compiled;
    struct error err;
    uint32_t count = (uint32_t)methods->count;
    bool accepted = conditions_compile(catalog, &source, methods->at, count,
                                       &(struct redaction_words){0}, &compiled, &err);
    if (!accepted) {
        check_error(&err);
    } else if (compiled.condition.size > 0) {
        struct condition *loaded =
            condition_load(writer_contents(&compiled.condition), count, &err);
        fuzz_require(loaded);
        condition_free(loaded);
    } else if (compiled.selection.size > 0) {
        struct selection *loaded =
            selection_load(writer_contents(&compiled.selection), count, &err);
        fuzz_require(loaded);
        selection_free(loaded);
    }
    if (code)
        writer_block(code, writer_contents(&compiled.condition));
    conditions_code_free(&compiled);
    return accepted;
}

/* Conditions */

static bool compiles_for_judge(struct conditions_source source, struct writer *code)
{
    static struct fake_process *process;
    static struct selected_methods methods;
    if (!process) {
        const char *pattern = "Desk.Judge";
        struct error err;
        process = process_of(CONDITIONS_APP, FAKE_FILE);
        fuzz_require(select_methods(process->catalog, &pattern, 1, 1, &methods, &err));
    }
    return compiles(process->catalog, &methods, source, code);
}

static bool run_condition(struct reader input)
{
    struct writer typed = {0};
    writer_bytes(&typed, input.next, input.left);
    const char *text = writer_as_text(&typed);
    bool accepted = compiles_for_judge((struct conditions_source){.when = text}, NULL);
    compiles_for_judge((struct conditions_source){.select = &text, .select_count = 1}, NULL);
    writer_free(&typed);
    return accepted;
}

static void add_texts(struct writer *corpus, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        writer_block(corpus, reader_of(texts[i], strlen(texts[i])));
}

static void seed_condition(struct writer *corpus)
{
    add_texts(corpus, conditions, COUNT_OF(conditions));
}

const struct fuzz_target fuzz_condition = {"condition", run_condition, seed_condition};

/* Bytecode, for one method whose values are all null. */

static bool run_bytecode(struct reader input)
{
    struct error err;
    selection_free(selection_load(input, 1, &err));
    struct condition *condition = condition_load(input, 1, &err);
    if (!condition)
        return false;
    uint8_t storage[CONDITION_MEMO_MAX_BYTES];
    struct writer memo = writer_fixed(storage, sizeof storage);
    enum verdict verdict = condition_judge_entry(condition, 0, &(struct frame){0}, &memo);
    if (verdict == VERDICT_LATER)
        verdict = condition_judge_exit(condition, 0, NULL, 1, writer_contents(&memo));
    fuzz_require(verdict != VERDICT_LATER && verdict != VERDICT_WAIT);
    condition_free(condition);
    return true;
}

static void seed_bytecode(struct writer *corpus)
{
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        fuzz_require(compiles_for_judge((struct conditions_source){.when = conditions[i]}, corpus));
}

const struct fuzz_target fuzz_bytecode = {"bytecode", run_bytecode, seed_bytecode};

/* Patterns */

static bool selects(struct catalog *catalog, const char *pattern, struct selected_methods *out)
{
    struct error err;
    json_decref(search_methods(catalog, pattern, 10, &err));
    bool selected = select_methods(catalog, &pattern, 1, MAX_METHODS, out, &err);
    if (!selected)
        check_error(&err);
    return selected;
}

static bool run_pattern(struct reader input)
{
    static struct fake_process *process;
    if (!process)
        process = process_of(NAMES_APP, FAKE_FILE);
    struct writer typed = {0};
    struct selected_methods methods;
    writer_bytes(&typed, input.next, input.left);
    bool accepted = selects(process->catalog, writer_as_text(&typed), &methods);
    selected_methods_free(&methods);
    writer_free(&typed);
    return accepted;
}

static void seed_pattern(struct writer *corpus)
{
    static const char *const patterns[] = {
        "names!Shop.Checkout.Total(Order, int)",
        "global::Shop.Order+Line::Check",
        "checkout.quote*c",
        "Shop.Order..ctor(string)#1",
        "   at Shop.Checkout.Total(Order order) in /src/Shop.cs:line 42",
        "Order.Tenant",
    };
    add_texts(corpus, patterns, COUNT_OF(patterns));
}

const struct fuzz_target fuzz_pattern = {"pattern", run_pattern, seed_pattern};

/* A module: its image takes the place of the app's, in the app's memory. */

static void search_for_routes(struct catalog *catalog)
{
    struct secret_names rules;
    struct known_routes routes = {0};
    struct error gone;
    fuzz_require(secret_names_load(&rules, (struct reader){0}, (struct reader){0}));
    if (catalog_refresh(catalog, &gone))
        known_routes_search(&routes, catalog, &rules);
    known_routes_free(&routes);
    secret_names_free(&rules);
}

static bool run_module(struct reader input)
{
    struct fake_process *process = process_of(CONDITIONS_APP, FAKE_FLAT_MEMORY);
    writer_rewind(&process->modules[0].memory, 0);
    writer_bytes(&process->modules[0].memory, input.next, input.left);

    struct selected_methods methods;
    bool accepted = selects(process->catalog, "IPriced.Price", &methods);
    selected_methods_free(&methods);
    if (selects(process->catalog, "Desk.Judge", &methods))
        for (size_t i = 0; i < COUNT_OF(conditions); i++)
            compiles(process->catalog, &methods, (struct conditions_source){.when = conditions[i]},
                     NULL);
    selected_methods_free(&methods);
    search_for_routes(process->catalog);
    fake_process_close(process);
    return accepted;
}

static void seed_module(struct writer *corpus)
{
    fuzz_add_file(corpus, CONDITIONS_APP);
}

const struct fuzz_target fuzz_module = {"module", run_module, seed_module};
