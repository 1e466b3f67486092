/*
 * The memory through which a program's regions reach its recorder: a sealed
 * memfd that holds a header, and then a ring for each thread. A ring has one
 * writer and one reader, so neither ever waits for the other. The layout is the
 * same for 32-bit programs.
 */
#ifndef BASE_REGION_RINGS_H
#define BASE_REGION_RINGS_H

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>

/* Holds "PID:FD:COOKIE": the recorder, its descriptor, and the header's. */
#define REGION_RINGS_VARIABLE "PMC_REGION_RINGS"
/* Another layout needs another number. */
#define REGION_RINGS_MAGIC UINT64_C(0x31736e6f69676572)
#define REGION_RINGS_SEALS (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

enum {
	REGION_RINGS_MAX = 1024,
	REGION_RING_BYTES = 1 << 20,
	REGION_HEADER_BYTES = 1 << 17 /* a multiple of every page size */
};

struct region_ring {
	_Alignas(64) _Atomic uint64_t owner; /* pid << 32 | tid; 0 if free */
	_Atomic uint64_t head, tail;         /* bytes ever written, and read */
	_Atomic uint32_t closed;             /* its owner will write no more */
};

struct region_rings {
	uint64_t magic, cookie;
	uint64_t pid_namespace; /* the inode of the recorder's */
	_Atomic uint64_t lost;  /* visits */
	uint32_t count;
	_Atomic uint32_t used; /* no ring from here on has had an owner */
	_Atomic uint32_t enabled;
	struct region_ring rings[REGION_RINGS_MAX];
};

_Static_assert(
    sizeof(struct region_rings) <= REGION_HEADER_BYTES, "the header fits");

/* The name follows, with no NUL or padding. Both may wrap around the ring. */
struct region_mark {
	uint64_t time_ns;
	uint32_t flags; /* as in struct pmc_record_region */
	uint32_t name_length;
};

static inline off_t
region_ring_offset(uint32_t index)
{
	return REGION_HEADER_BYTES + (off_t)index * REGION_RING_BYTES;
}

#endif
