/* An annotation's instructions, and which of them are shown. */
#ifndef ANALYSIS_ANNOTATE_INSTRUCTIONS_H
#define ANALYSIS_ANNOTATE_INSTRUCTIONS_H

#include "analysis/annotate/annotation.h"

/*
 * With no disassembler, they are the sampled addresses alone. False if out of
 * memory.
 */
bool annotation_add_instructions(
    struct annotation *a, const struct disassembler *disassembler);

#endif
