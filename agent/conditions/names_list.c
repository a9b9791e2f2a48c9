#include "agent/conditions/names_list.h"

#include "agent/support/distinct.h"
#include "agent/support/nearest.h"

enum {
    LISTED_MAX_BYTES = 500 /* so that the error has room for the count of the rest */
};

void names_list_add(struct names_list *list, const char *name)
{
    distinct_add_string(&list->names, name);
}

bool names_list_explain(struct names_list *list, const char *typed, const char *heading,
                        struct error *err)
{
    struct nearest nearest = {.typed = typed};
    struct writer listed = {0};
    size_t left_out = 0;
    for (struct reader names = writer_contents(&list->names); names.left > 0 && !names.failed;) {
        const char *name = reader_string(&names);
        nearest_consider(&nearest, name);
        if (listed.size + strlen(name) > LISTED_MAX_BYTES)
            left_out++;
        else
            writer_format(&listed, "%s%s", listed.size > 0 ? ", " : "", name);
    }
    if (nearest.best && strcmp(nearest.best, typed) != 0)
        error_append(err, "; did you mean \"%s\"?", nearest.best);
    else
        error_append(err, ".");
    error_append(err, " %s: %s", heading, listed.size > 0 ? writer_as_text(&listed) : "none");
    if (left_out > 0)
        error_append(err, " and %zu more", left_out);
    writer_free(&listed);
    writer_free(&list->names);
    return false;
}
