/* Keeps a recorder's memory bounded, however long it runs. */
#ifndef ANALYSIS_MACHINE_EVICT_H
#define ANALYSIS_MACHINE_EVICT_H

#include "analysis/machine/image_table.h"
#include "analysis/machine/process.h"

/* How to treat what the machine's owner keeps in each image. */
struct evict_hooks {
	/* Whether another thread is reading its symbols, or is about to. */
	bool (*is_busy)(const struct image *image);
	size_t (*bytes)(const struct image *image);
	void (*release)(struct image *image);
};

/*
 * Call at least once a second; it acts once in each, and says whether it did.
 * It frees images, so it is only for a machine whose owner keeps no pointer to
 * one.
 */
bool machine_evict(
    struct machine *machine, uint64_t now_ns, const struct evict_hooks *hooks);

#endif
