#include "tests/bench/scale/scale.h"

struct sized *sized_start(const void *size)
{
    struct sized *self = fixture_allocate(sizeof *self);
    self->size = *(const int *)size;
    self->app = app_start("scale");
    self->sidecar = sidecar_start(self->app, .flags = LIST("--max-store", "2G"));
    return self;
}

void sized_attach(const struct sized *self)
{
    sidecar_call(self->sidecar, 200, "POST", "/v1/processes/default/attach", NULL);
}

double sized_cpu_ms(const struct sized *self)
{
    return (double)(command_cpu_ns(self->sidecar->child) + command_cpu_ns(self->app->child)) /
           NS_PER_MS;
}

/* See proc_pid_clear_refs(5). */
void sized_forget_peak(const struct sized *self)
{
    FILE *file = fopen(textf("/proc/%d/clear_refs", self->sidecar->child->pid), "we");
    assert_non_null(file);
    fputs("5", file);
    assert_int_equal(fclose(file), 0);
}

double sized_peak_mb(const struct sized *self)
{
    return command_megabytes(self->sidecar->child, "VmHWM");
}

double sized_arm_ms(const struct sized *self, const char *request, int method_count)
{
    double begin_ms = sized_cpu_ms(self);
    json_t *capture = capture_stop(capture_start(self->sidecar, "%s", request));
    double used_ms = sized_cpu_ms(self) - begin_ms;
    assert_int_equal(doc_length(capture, "methods"), method_count);
    assert_lacks(doc_dump(capture), "\"refused\"");
    return used_ms;
}
