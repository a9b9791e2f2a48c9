#include "agent/rules/rules_file.h"
#include "tests/fuzz/fuzz.h"

static bool run_rules(struct reader input)
{
    struct rule_list list;
    struct error err;
    bool accepted = rules_file_parse(input, &list, &err);
    fuzz_require(accepted || (starts_with(err.detail, "line ") &&
                              fuzz_is_utf8(reader_of(err.detail, strlen(err.detail)))));
    /* What is saved must be read again as the same rule. */
    for (size_t i = 0; i < list.count; i++) {
        struct rule_part faulty;
        struct rule *again = rule_parse(list.at[i]->definition, RULE_FROM_FILE, &faulty, &err);
        fuzz_require(again && json_equal(again->definition, list.at[i]->definition));
        rule_release(again);
    }
    rule_list_free(&list);
    return accepted;
}

static void seed_rules(struct writer *corpus)
{
    static const char *const texts[] = {
        "// a\n[{\"name\": \"a\", \"on\": \"always\", \"keep\": 3, /* b */ \"captures\": [\n"
        "{\"kind\": \"arguments\", \"methods\": \"A.B\", \"when\": \"c > 1\"}, {\"kind\": "
        "\"gc\"},]}]",
        "{\"rules\": [{\"name\": \"b\", \"process\": \"Shop*\", \"on\": {\"counter\": \"cpu\", "
        "\"above\": 0.8, \"for\": \"10s\"}, \"captures\": [{\"kind\": \"cpu\"}]}]}",
        "{\"name\": \"c\", \"on\": {\"exception\": [\"IOException\"]}, \"cooldown\": 5, "
        "\"captures\": [{\"kind\": \"stacks\"}]}",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        writer_block(corpus, reader_of(texts[i], strlen(texts[i])));
}

const struct fuzz_target fuzz_rules = {"rules", run_rules, seed_rules};
