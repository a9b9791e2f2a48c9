/* The files are laid out as the kernel's cgroup-v1 and cgroup-v2 documents describe them. */
#include "agent/support/file.h"
#include "profiler/shared/os/vitals.h"
#include "tests/support/folder.h"
#include "tests/support/test.h"

#include <stdio.h>
#include <stdlib.h>

static char root[64], process[80];

static int set_up(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "/tmp/clrprobe-vitals-XXXXXX");
    bool is_made = mkdtemp(root);
    snprintf(process, sizeof process, "%s/proc/self", root);
    return !is_made;
}

static int tear_down(void **state)
{
    (void)state;
    return folder_remove(root);
}

static void put(const char *folder, const char *name, const char *text)
{
    char parent[PATH_MAX], path[PATH_MAX];
    struct error err;
    assert_true(file_join(parent, root, folder, &err) && file_make_folders(parent, &err) &&
                file_join(path, parent, name, &err) &&
                file_write_private(path, text, strlen(text), &err));
}

TEST(under_version_2_the_tightest_limit_on_the_way_up_counts)
{
    put("proc/self", "status", "Name:\tdotnet\nVmRSS:\t   51200 kB\nThreads:\t17\n");
    put("proc/self", "stat", "7 (a) b c) S 1 7 7 0 -1 4194304 90 0 0 0 100 23 5 6 20 0 17\n");
    put("proc/self", "cgroup", "0::/pod/app\n");
    put("proc/self", "mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 20 0:26 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("sys/fs/cgroup/pod/app", "memory.max", "268435456\n");
    put("sys/fs/cgroup/pod/app", "cpu.max", "max 100000\n");
    put("sys/fs/cgroup/pod/app", "cpu.stat", "usage_usec 9\nthrottled_usec 0\n");
    put("sys/fs/cgroup/pod", "memory.max", "536870912\n");
    put("sys/fs/cgroup/pod", "cpu.max", "25000 100000\n");
    put("sys/fs/cgroup/pod", "cpu.stat", "nr_throttled 3\nthrottled_usec 1500\n");

    const struct vitals expected = {17, 51200 * 1024, 268435456, 250, 1500000, 1230000000};
    const struct vitals vitals = vitals_read(process, root);
    assert_memory_equal(&vitals, &expected, sizeof expected);
}

TEST(under_version_1_a_container_sees_its_group_at_the_mount)
{
    put("proc/self", "cgroup",
        "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc\n0::/\n");
    put("proc/self", "mountinfo",
        "30 20 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "31 20 0:27 /other /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 20 0:28 /docker/abc /sys/fs/cgroup/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
        "33 20 0:29 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
    put("sys/fs/cgroup/memory", "memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_quota_us", "150000\n");
    put("sys/fs/cgroup/cpu,cpuacct", "cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu,cpuacct", "cpu.stat", "nr_throttled 3\nthrottled_time 777\n");

    const struct vitals expected = {-1, -1, -1, 1500, 777, -1};
    const struct vitals vitals = vitals_read(process, root);
    assert_memory_equal(&vitals, &expected, sizeof expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(under_version_2_the_tightest_limit_on_the_way_up_counts,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(under_version_1_a_container_sees_its_group_at_the_mount,
                                        set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
