/* The content of an XML element that has a secret's name. */
#pragma once

#include "profiler/shared/secrets/secret_scan.h"

/* Sets scan->element if such a tag starts here. The scan gives it once it is past the tag's
 * attributes, which may hold secrets too. */
void xml_elements_note_content(struct secret_scan *scan, uint32_t bracket);
