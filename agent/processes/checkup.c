#include "agent/processes/checkup.h"

#include "agent/processes/attach.h"
#include "agent/processes/diagnosis.h"
#include "agent/processes/port.h"

void checkup_add_problem(struct writer *findings, const struct error *diagnosis)
{
    writer_u8(findings, FINDING_PROBLEM);
    writer_string(findings, diagnosis->detail);
}

static void check_process(const struct dotnet_process *process, struct reader library,
                          int cancel_fd, struct writer *findings)
{
    const struct runtime_info *info = &process->info;
    struct error diagnosis;
    bool resident = attach_is_resident(process), on_port = port_owns(process->socket_name);
    if (!resident && !attach_rehearse(process, library, cancel_fd, &diagnosis)) {
        checkup_add_problem(findings, &diagnosis);
        return;
    }
    writer_u8(findings, FINDING_OK);
    writer_format(findings, "%s (pid %u, .NET %s, %s %s) %s", info->name, (unsigned)info->pid,
                  info->version, on_port ? "on" : "in", on_port ? port_path() : process->folder,
                  resident ? "has the profiler loaded" : "can load the profiler");
    writer_u8(findings, 0);
    if (runtime_major_version(info) > NEWEST_TESTED_MAJOR_VERSION) {
        diagnosis_newer_runtime(info, &diagnosis);
        writer_u8(findings, FINDING_WARNING);
        writer_string(findings, diagnosis.detail);
    }
}

void checkup_run(const struct discovery *found, struct reader library, int cancel_fd,
                 struct writer *findings)
{
    for (size_t i = 0; i < found->count; i++)
        check_process(&found->processes[i], library, cancel_fd, findings);

    struct writer obstacles = discovery_obstacles(found);
    for (size_t at = 0; at < obstacles.size; at += sizeof(struct error))
        checkup_add_problem(findings, (const struct error *)(obstacles.data + at));
    findings->failed |= obstacles.failed;
    writer_free(&obstacles);
}

bool checkup_next(struct reader *findings, struct finding *out)
{
    out->kind = reader_u8(findings);
    out->text = reader_string(findings);
    return !findings->failed;
}
