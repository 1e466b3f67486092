/*
 * LLVM's disassemblers, through their stable C interface. The library is large,
 * so it is loaded on first use, and the tools run without it.
 */
#ifndef ANALYSIS_DISASM_LLVM_H
#define ANALYSIS_DISASM_LLVM_H

#include <stddef.h>
#include <stdint.h>

/*
 * A decoder for an ELF e_machine, which lasts until the process ends and serves
 * one thread at a time. NULL if there is none; *problem then says why.
 */
void *llvm_decoder(uint32_t machine, const char **problem);
/* Returns the instruction's size, or 0 if the bytes are none. */
size_t llvm_decode(void *decoder, const uint8_t *code, size_t size, char *text,
    size_t text_size);

#endif
