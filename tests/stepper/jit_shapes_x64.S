/* The sequences are those that DOTNET_JitDisasm prints on .NET 8, 10 and 11. */
    .intel_syntax noprefix
    .globl jit_shapes_run, jit_shapes_bounds
    .text

/* One of the runtime's stubs, which belongs to no method. */
stub:
    nop
    jmp leaf

probe:
    .cfi_startproc
    ret
    .cfi_endproc

leaf:
    xor eax, eax
    ret

frameless:
    push r15
    push rbx
    push rax
    call leaf
    add rsp, 8
    pop rbx
    pop r15
    ret

large:
    push rbx
    lea r11, [rsp - 0x4e30]
    call probe
    {load} mov rsp, r11
    call frameless
    add rsp, 0x4e30
    pop rbx
    ret

growing:
    push rbp
    push r14
    push rbx
    sub rsp, 0x100
    lea rbp, [rsp + 0x110]
    push 0
    push 0
    sub rsp, 64
    call large
    lea rsp, [rbp - 16]
    pop rbx
    pop r14
    pop rbp
    ret

switching:
    push rbp
    {load} mov rbp, rsp
    lea rax, [rip + 1f]
    jmp rax
1:  {disp32} jmp 2f
2:  call stub
    pop rbp
    {disp32} jmp leaf

tail_calling:
    sub rsp, 24
    lea rax, [rip + switching]
    add rsp, 24
    rex.w jmp rax

/* As on .NET 11. Its frame holds a word that equals the caller's frame pointer. */
tier0:
    push rbp
    sub rsp, 0x40
    lea rbp, [rsp + 0x40]
    mov rax, [rbp]
    mov [rbp - 0x30], rax
    mov qword ptr [rbp - 0x28], 0
    lea rax, [rip + osr]
    jmp rax

osr:
    push rax
    mov rax, [rbp]
    push rax
    sub rsp, 16
    mov [rsp + 0x58], r15
    mov [rsp + 0x50], rbx
    lea rbp, [rsp + 16]
    call frameless
    add rsp, 0x50
    pop rbx
    pop r15
    pop rbp
    ret

jit_shapes_run:
    push rbp
    sub rsp, 16
    lea rbp, [rsp + 16]
    call growing
    call tail_calling
    call tier0
    add rsp, 16
    pop rbp
    ret
end:

    .section .data.rel.ro, "aw"
    .balign 8
jit_shapes_bounds:
    .quad leaf, frameless, large, growing, switching, tail_calling, tier0, osr
    .quad jit_shapes_run, end, 0

    .section .note.GNU-stack, "", @progbits
