/* Keeps a recorder's memory bounded, however long it runs. */
#ifndef ANALYSIS_FORGET_H
#define ANALYSIS_FORGET_H

#include "analysis/image/process.h"

/*
 * Call about once a second. It frees images,
 * so it is only for a machine whose owner keeps no pointer to one.
 */
void machine_forget(struct machine *machine);

#endif
