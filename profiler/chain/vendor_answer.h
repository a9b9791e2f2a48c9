/* The vendor's answers to GetReJITParameters, which are kept so that they can be given again. */
#pragma once

#include "profiler/runtime/vendor_methods.h"

/* Calls the vendor, and keeps what it sets in place of its last answer. */
hresult vendor_answer_ask(struct method_def method);
/* Gives the runtime what is kept, if anything. */
hresult vendor_answer_give(struct method_def method, struct function_control *control);
/* While the table is locked. */
void vendor_answer_forget(struct vendor_method *state);
