/*
 * The code cache of a running HotSpot JVM, read through the tables that it
 * exports for debuggers (gHotSpotVMStructs). It gives each compiled method's
 * name and frame size, and needs no switch in the JVM.
 */
#ifndef ANALYSIS_SYMBOLS_HOTSPOT_H
#define ANALYSIS_SYMBOLS_HOTSPOT_H

#include "analysis/symbols/range_map.h"

/* What a CodeBlob says beside its name. */
struct hotspot_blob {
	uint64_t address;    /* of its header */
	uint64_t identity;   /* tells it from another that took its place */
	uint64_t checked_ns; /* when it was last seen to be there */
	uint8_t *code;       /* a copy, which outlasts the process; or NULL */
	uint32_t frame_size; /* in bytes; 0 if it has no fixed frame */
	bool is_interpreter;
	bool is_method; /* it is no blob: `address' is that of a Method */
};

/*
 * Interpreted methods share their code, so a frame of one is given an address
 * of its own in this range, which no process can map: see hotspot_method().
 */
#define HOTSPOT_METHODS_START (UINT64_C(1) << 62)
#define HOTSPOT_METHODS_SIZE (UINT64_C(1) << 57)

struct hotspot;

/* `bias' is that of libjvm.so in the process. NULL if it has no such tables. */
struct hotspot *hotspot_create(
    int32_t pid, const struct binary *libjvm, uint64_t bias);
/*
 * The code that held an address at about that time, or NULL. Its rank is not
 * given to any other. Both results are valid until the next call.
 */
const struct symbol *hotspot_find(struct hotspot *jvm, uint64_t address,
    uint64_t time_ns, const struct hotspot_blob **blob);
/* The address that stands for a Method, or 0 if that cannot be named. */
uint64_t hotspot_method(struct hotspot *jvm, uint64_t method, uint64_t time_ns);

/* These take NULL too. */
size_t hotspot_bytes(const struct hotspot *jvm);
void hotspot_forget(struct hotspot *jvm);
void hotspot_free(struct hotspot *jvm);

#endif
