/* Spells types and method signatures the same way from every module, so that they can be compared.
 * `arguments` holds zero-ended types, spelled likewise, to put in place of the generic parameters
 * of the type in which they occur. If it is empty those stay. */
#pragma once

#include "profiler/shared/base/writer.h"
#include "profiler/shared/image/metadata.h"

void signature_key_of_type(struct writer *out, const struct metadata *md, struct reader type,
                           struct reader arguments);
void signature_key_of_method(struct writer *out, const struct metadata *md, struct reader blob,
                             struct reader arguments);
