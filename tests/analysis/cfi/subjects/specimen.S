/* Frames of known layout, for specimens.py. Each at_ label is a sample's pc. */
#ifdef DEBUG_FRAME
	.cfi_sections .debug_frame
#endif
#define BEGIN(name) .type name, %function; name:
#define END(name) .size name, . - name

	.text
#ifdef __aarch64__
BEGIN(entry)
	.cfi_startproc
	.cfi_undefined x30
	bl saver
at_entry: brk 0
	.cfi_endproc
END(entry)

BEGIN(saver)
	.cfi_startproc
	hint 25 /* paciasp */
	.cfi_negate_ra_state
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	mov x29, sp
	bl outside
at_saver: brk 0
	.cfi_endproc
END(saver)

BEGIN(bare)
	stp x29, x30, [sp, -48]!
	mov x29, sp
at_bare: b .
END(bare)

BEGIN(restorer)
	mov x8, 139
	svc 0
END(restorer)
#else
BEGIN(entry)
	.cfi_startproc
	.cfi_undefined rip
	call saver
at_entry: hlt
	.cfi_endproc
END(entry)

BEGIN(saver)
	.cfi_startproc
	push %rbx
	mov %rsp, %rbx
	/* The CFA is rbx + (1 << 4). */
	.cfi_escape 0x0f, 6, 0x73, 0, 0x31, 0x34, 0x24, 0x22
	.cfi_offset rbx, -16
	call outside@PLT
at_saver: hlt
	.cfi_endproc
END(saver)

BEGIN(bare)
	push %rbp
	mov %rsp, %rbp
	nop
at_bare: jmp .
END(bare)

BEGIN(restorer)
	mov $15, %rax
	syscall
END(restorer)
#endif

#ifdef GREEDY
BEGIN(greedy)
	.cfi_startproc
	.cfi_undefined 100000000
	nop
	.cfi_endproc
END(greedy)
#endif
