/* Sends the SYMBOL and LINE records for sampled addresses of generated code. */
#ifndef ANALYSIS_RECORD_JIT_EMITTER_H
#define ANALYSIS_RECORD_JIT_EMITTER_H

#include "analysis/record/symbol_emitter.h"

/* Sends what is at an address, now or once the image's source tells. */
int jit_emitter_add(
    struct symbol_emitter *emitter, struct image *image, uint64_t address);
/* Sends what was pending and is now known; `last' drops the rest. */
int jit_emitter_collect(
    struct symbol_emitter *emitter, struct image *image, bool last);

#endif
