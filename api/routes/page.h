/* Serves the web page, whose files are in the program. */
#pragma once

#include "api/routes/request.h"
#include "api/routes/response.h"

#define PAGE_FOLDER "/page/"

/* Sent with every response. No script runs but the page's own files, and nothing loads from
 * elsewhere. The digest is of the one style element that d3-flame-graph adds. */
#define PAGE_SECURITY_POLICY                                                                       \
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; "                  \
    "style-src 'self' 'sha256-PjPkXjWPssRCMzB6p5SnF25xrwIH7ThbVHWlE+SG1DE='; "                     \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "                                \
    "require-trusted-types-for 'script'; trusted-types 'none'"

/* The request's subject is a path in web/, or empty for the page itself. */
bool page_serve(const struct request *request, struct response *response, struct error *err);
