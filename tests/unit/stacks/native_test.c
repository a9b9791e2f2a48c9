#include "agent/symbols/elf_symbols.h"
#include "profiler/stacks/calls.h"
#include "tests/support/test.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A function of three instructions, and after it code that belongs to none. */
__asm__(".text\n"
        ".balign 4\n"
        ".type short_function, @function\n"
        "short_function: nop; nop; ret\n"
        ".size short_function, . - short_function\n"
        "nop; nop\n");
extern const char short_function[] __attribute__((visibility("hidden")));
#ifdef __aarch64__
#define SHORT_FUNCTION_BYTES 12
#else
#define SHORT_FUNCTION_BYTES 3
#endif

static struct elf_symbols *open_own(struct reader build_id, struct error *err)
{
    int fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    struct elf_symbols *symbols = elf_symbols_open(fd, build_id, err);
    close(fd);
    return symbols;
}

TEST(an_address_is_named_only_inside_its_function)
{
    Dl_info program;
    struct error err;
    assert_true(dladdr(short_function, &program));
    uint64_t start = (uint64_t)(short_function - (const char *)program.dli_fbase);
    struct elf_symbols *symbols = open_own(reader_of(NULL, 0), &err);
    assert_string_equal(elf_symbols_find(symbols, start), "short_function");
    assert_string_equal(elf_symbols_find(symbols, start + SHORT_FUNCTION_BYTES - 1),
                        "short_function");
    assert_null(elf_symbols_find(symbols, start + SHORT_FUNCTION_BYTES));
    assert_null(elf_symbols_find(symbols, 0));
    assert_null(elf_symbols_find(symbols, UINT64_MAX));
    elf_symbols_close(symbols);
}

TEST(another_build_and_what_is_no_elf_file_are_refused)
{
    struct error err;
    assert_null(open_own(reader_of("another build's id..", 20), &err));
    assert_non_null(strstr(err.detail, "has been replaced"));

    int text = memfd_create("text", MFD_CLOEXEC), ends[2];
    assert_int_equal(write(text, "\177ELF, but no more", 17), 17);
    assert_null(elf_symbols_open(text, reader_of(NULL, 0), &err));
    assert_int_equal(pipe(ends), 0);
    assert_null(elf_symbols_open(ends[0], reader_of(NULL, 0), &err));
    assert_non_null(strstr(err.detail, "not in the ELF format"));
}

#ifdef __aarch64__
#define ENDS_IN_CALL(instruction, expected)                                                        \
    do {                                                                                           \
        const uint8_t *end;                                                                        \
        __asm__(".arch armv8.3-a; b 2f; " instruction "; 2: adr %0, 2b" : "=r"(end));              \
        assert_int_equal(follows_call(end, 4), expected);                                          \
    } while (0)

TEST(every_form_of_call_is_recognised_and_its_kin_are_not)
{
    ENDS_IN_CALL("bl 2f", true);
    ENDS_IN_CALL("bl . - 0x1000", true);
    ENDS_IN_CALL("blr x0", true);
    ENDS_IN_CALL("blr x30", true);
    ENDS_IN_CALL("blraa x1, x2", true);
    ENDS_IN_CALL("blrabz x1", true);
    ENDS_IN_CALL("b 2f", false);
    ENDS_IN_CALL("br x16", false);
    ENDS_IN_CALL("ret", false);
    ENDS_IN_CALL("blr x0; nop", false);
}
#else
/* The assembler encodes each instruction, after padding that is no part of any call. */
#define ENDS_IN_CALL(instruction, expected)                                                        \
    do {                                                                                           \
        const uint8_t *end;                                                                        \
        __asm__("jmp 2f; .fill 8, 1, 0x90; " instruction "; 2: lea 2b(%%rip), %0" : "=r"(end));    \
        assert_int_equal(follows_call(end, 10), expected);                                         \
    } while (0)

TEST(every_form_of_call_is_recognised_and_its_kin_are_not)
{
    ENDS_IN_CALL("call 2f", true);
    ENDS_IN_CALL("call *%%rax", true);
    ENDS_IN_CALL("call *%%r11", true);
    ENDS_IN_CALL("call *(%%rax)", true);
    ENDS_IN_CALL("call *0x18(%%rax)", true);
    ENDS_IN_CALL("call *0x1000(%%rax)", true);
    ENDS_IN_CALL("call *0x1000(%%rip)", true);
    ENDS_IN_CALL("call *(%%r12)", true);
    ENDS_IN_CALL("call *8(%%rsp)", true);
    ENDS_IN_CALL("call *0x1000(%%rax,%%rcx,8)", true);
    ENDS_IN_CALL("call *0x1000(,%%rcx,8)", true);
    ENDS_IN_CALL("jmp *%%rax", false);
    ENDS_IN_CALL("incl 8(%%rax)", false);
    ENDS_IN_CALL("call *%%rax; nop", false);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_is_named_only_inside_its_function),
        cmocka_unit_test(another_build_and_what_is_no_elf_file_are_refused),
        cmocka_unit_test(every_form_of_call_is_recognised_and_its_kin_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
