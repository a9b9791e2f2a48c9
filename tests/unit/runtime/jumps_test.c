/* The assembler encodes the code, and says where its labels lie. None of it is run. */
#include "profiler/os/jumps.h"
#include "profiler/os/safe_memory.h"
#include "profiler/runtime/internals/precode.h"
#include "tests/support/test.h"

#define CONSTANT 0x0000ffff12345678

__asm__(".data\n"
        ".balign 8\n"
#ifdef __aarch64__
        "goal: ret\n"
        "direct_jump: b goal\n"
        "direct_call: bl goal\n"
        ".balign 8\n"
        "indirect_jump: ldr x16, 1f; br x16; 1: .quad goal\n"
        "far_call: bl indirect_jump\n"
        "no_jump: ldr x16, 1b; br x17\n"
        "constant: movz x1, #0x5678; movk x1, #0x1234, lsl 16; movk x1, #0xffff, lsl 32\n"
        "movk x2, #1\n"
        "other_constant: movn x1, #0xa987; movk x1, #0x1234, lsl 16; movk x1, #0, lsl 48; ret\n"
        "precode: ldr x11, precode_data; br x11\n"
        "second_half: ldr x12, precode_data + 8; ldr x11, precode_data + 16; br x11\n"
        "fenced_precode: ldr x11, precode_data; br x11\n"
        "dmb ishld; ldr x12, precode_data + 8; ldr x11, precode_data + 16; br x11\n"
#else
        "goal: ret\n"
        "direct_jump: .byte 0xe9; .long goal - . - 4\n"
        "direct_call: call goal\n"
        "indirect_jump: jmp *1f(%rip); 1: .quad goal\n"
        "no_jump: call *1b(%rip)\n"
        "movabs $0x0000ffff12345678, %rax; .set constant, . - 9\n"
        "precode: jmp *precode_data(%rip)\n"
        "second_half: mov precode_data + 8(%rip), %r10; jmp *precode_data + 16(%rip)\n"
#endif
        ".fill 65536\n" /* the largest page */
        ".balign 8\n"
        "precode_data: .quad 0, 0, 0\n"
        ".text\n");

#pragma GCC visibility push(hidden)
extern const uint8_t goal[], direct_jump[], direct_call[], indirect_jump[], far_call[], no_jump[],
    constant[], other_constant[], precode[], second_half[], fenced_precode[], precode_data[];
#pragma GCC visibility pop

static uintptr_t named_at(const uint8_t *code)
{
    return jump_or_constant_at(code, 16, (uintptr_t)code);
}

TEST(jumps_are_followed_and_calls_are_not)
{
    assert_int_equal(jump_target((uintptr_t)direct_jump), goal);
    assert_int_equal(jump_target((uintptr_t)indirect_jump), goal);
    assert_int_equal(jump_target((uintptr_t)direct_call), 0);
    assert_int_equal(jump_target((uintptr_t)no_jump), 0);
    assert_int_equal(jump_target(0), 0);
}

TEST(an_address_is_found_in_each_way_that_code_names_one)
{
    assert_int_equal(named_at(direct_jump), goal);
    assert_int_equal(named_at(direct_call), goal);
    assert_int_equal(named_at(constant), CONSTANT);
#ifdef __aarch64__
    assert_int_equal(named_at(other_constant), CONSTANT);
    assert_int_equal(named_at(far_call), goal);
    assert_int_equal(named_at(no_jump), goal);
#endif
}

TEST(a_precode_leads_to_its_data_however_large_a_page_is)
{
    assert_int_equal(precode_data_of((uintptr_t)precode), precode_data);
    assert_int_equal(precode_compile_entry((uintptr_t)precode), second_half);
    assert_int_equal(precode_data_of((uintptr_t)indirect_jump), 0);
#ifdef __aarch64__
    assert_int_equal(precode_data_of((uintptr_t)fenced_precode), precode_data);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jumps_are_followed_and_calls_are_not),
        cmocka_unit_test(an_address_is_found_in_each_way_that_code_names_one),
        cmocka_unit_test(a_precode_leads_to_its_data_however_large_a_page_is),
    };
    safe_read_start();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
