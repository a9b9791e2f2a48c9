/* Captures that start by themselves. One thread looks for processes, follows the file of --rules,
 * and removes the captures that rules no longer keep. Each process that a rule applies to gets a
 * runner. Any thread may call. */
#pragma once

#include "agent/processes/port.h"
#include "agent/rules/rule_capture.h"

struct rules;

/* Reads the saved rules, which can then be listed and changed. None runs yet. All is borrowed. */
MUST_USE struct rules *rules_open(const char *data_dir, struct registry *registry,
                                  struct targets *targets, struct error *err);
/* `file` is NULL for none. A mistake in it is a failure, unless its earlier rules were saved. */
MUST_USE bool rules_load(struct rules *rules, const char *file, struct error *err);
/* For the diagnostic port, which is opened between rules_load and rules_start. */
struct port_greeter rules_greeter(struct rules *rules);
MUST_USE bool rules_start(struct rules *rules, struct error *err);
/* No rule starts a capture afterwards. It does not wait. */
void rules_ask_to_stop(struct rules *rules);
/* Once the registry has been shut down. */
void rules_await_end(struct rules *rules);
void rules_close(struct rules *rules); /* accepts NULL; after rules_await_end and port_close */

/* Adds a rule of the agent's own, which is neither saved nor listed. Its name begins with "@".
 * Its captures are listed only under that name, and store_list_owned gives them as ROLE_BUILT_IN.
 * Each is removed `max_age_ms` after its end, whatever `keep` says. Only `always` is supported. */
MUST_USE bool rules_add_built_in(struct rules *rules, const json_t *definition, int64_t max_age_ms,
                                 struct error *err);

/* {rules, file_error, warning} */
json_t *rules_list(struct rules *rules, struct error *err);
json_t *rules_get(struct rules *rules, const char *name, struct error *err);
json_t *rules_put(struct rules *rules, const json_t *definition, bool *is_new, struct error *err);
/* Waits a while for its running captures to stop. All its captures stay. */
MUST_USE bool rules_delete(struct rules *rules, const char *name, struct error *err);

/* For /metrics. The first is as rule_set_list. */
MUST_USE bool rules_list_statuses(struct rules *rules, struct rule_statuses *out);
/* 1 if the file's rules are in force, 0 if it has a mistake, and -1 if there is no file. */
int rules_file_state(struct rules *rules);
