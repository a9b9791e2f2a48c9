/* The rules that are in force, with what each has done. They are saved in the data folder.
 * Any thread may call. */
#pragma once

#include "agent/rules/rules_file.h"

struct rule_set;

/* Reads the saved rules. `data_dir` is borrowed. */
MUST_USE struct rule_set *rule_set_open(const char *data_dir, struct error *err);
void rule_set_close(struct rule_set *set); /* accepts NULL; saves */

/* Saves what the rules have done since the last call, and logs a failure. */
void rule_set_save(struct rule_set *set);

/* A rule that comes again as it was goes on undisturbed. A changed one begins afresh. */

/* Borrows the rule. Fails, and changes nothing, if it cannot be saved. */
MUST_USE bool rule_set_put(struct rule_set *set, struct rule *rule, bool *is_new,
                           struct error *err);
MUST_USE bool rule_set_delete(struct rule_set *set, const char *name, struct error *err);
/* Replaces all rules that came from a file, and any others that have these names. */
MUST_USE bool rule_set_put_file(struct rule_set *set, const struct rule_list *list,
                                struct error *err);
bool rule_set_has_file_rules(struct rule_set *set);

/* As clients see them, who are not shown the built-in ones. */
json_t *rule_set_describe_all(struct rule_set *set, struct error *err);
json_t *rule_set_describe(struct rule_set *set, const char *name, struct error *err);

struct rule_status {
    struct rule *rule;
    uint64_t fired, failures; /* the second since this agent started */
    bool has_error;
};

struct rule_statuses VECTOR(struct rule_status);

/* Fills `out`, which starts zeroed, with all rules, and holds them. False when out of memory. Free
 * it either way. */
MUST_USE bool rule_set_list(struct rule_set *set, struct rule_statuses *out);
void rule_statuses_free(struct rule_statuses *statuses);
/* It rises whenever the list changes. */
uint64_t rule_set_version(struct rule_set *set);

/* For those who run the rules. A note about a rule that has been replaced is ignored. */

void rule_set_note_seen(struct rule_set *set, const struct dotnet_process *process);
/* Since 1970; 0 for never. */
int64_t rule_set_fired_ms(struct rule_set *set, const struct rule *rule,
                          const struct dotnet_process *process);
void rule_set_note_firing(struct rule_set *set, const struct rule *rule,
                          const struct dotnet_process *process);
/* Logs it, unless it is the rule's last error already. */
void rule_set_note_failure(struct rule_set *set, const struct rule *rule,
                           const struct dotnet_process *process, const struct error *why);
/* Clears the last error, if that was in a process of this name. */
void rule_set_note_success(struct rule_set *set, const struct rule *rule,
                           const struct dotnet_process *process);

/* Fails once rules have had too many of the process's methods recompiled. */
MUST_USE bool rule_set_check_recompiling(struct rule_set *set, const struct dotnet_process *process,
                                         struct error *err);
void rule_set_note_recompiles(struct rule_set *set, const struct dotnet_process *process,
                              uint64_t count);
