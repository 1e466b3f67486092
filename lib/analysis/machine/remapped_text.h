/*
 * To get huge pages, a program may replace its code with an anonymous copy at
 * the same address. The kernel reports that as it does generated code.
 */
#ifndef ANALYSIS_MACHINE_REMAPPED_TEXT_H
#define ANALYSIS_MACHINE_REMAPPED_TEXT_H

#include "analysis/machine/state.h"

/*
 * Whether new anonymous memory holds a copy of the file's code that it
 * replaces. *text is then that mapping, clipped to the range.
 */
bool remapped_text_find(const struct machine *machine,
    const struct process *process, uint64_t start, uint64_t end,
    struct mapping *text);

/*
 * The same for a running process that made the copy before it was attached to.
 * *map is then the mapping of its program that the copy replaced.
 */
bool remapped_text_find_earlier(struct process *process, uint64_t start,
    uint64_t end, struct pmc_record_map *map, char path[PATH_MAX]);

#endif
