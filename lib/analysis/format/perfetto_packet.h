/* The packets of a Perfetto trace, written one at a time. */
#ifndef ANALYSIS_FORMAT_PERFETTO_PACKET_H
#define ANALYSIS_FORMAT_PERFETTO_PACKET_H

#include "analysis/format/protobuf.h"
#include "analysis/view/timed_stacks.h"

/* The fields of TracePacket that say what a packet is. */
enum packet_kind {
	PACKET_PROCESS_TREE = 2,
	PACKET_TRACK_EVENT = 11,
	PACKET_TRACK_DESCRIPTOR = 60,
	PACKET_PERF_SAMPLE = 66
};

enum { INTERNED_ID = 1 }; /* the first field of whatever is interned */

/* Set `out' and `t', and zero the rest. */
struct perfetto_writer {
	struct writer *out;
	struct timed_stacks t;
	/* The next packet's content, and what it is the first to refer to. */
	struct message body, interned;
	struct message inner;  /* for a part of either */
	struct message packet; /* its `failed' is that of the whole trace */
};

/* Perfetto has no unknown CPU or process. */
static inline uint32_t
perfetto_id(int32_t id)
{
	return id > 0 ? (uint32_t)id : 0;
}

/* An unknown thread is its process's first. */
static inline uint32_t
perfetto_tid(int32_t pid, int32_t tid)
{
	return perfetto_id(tid > 0 ? tid : pid);
}

/* Starts a sequence, which is not 0. The body holds its defaults. */
void perfetto_begin_sequence(struct perfetto_writer *w, uint32_t sequence);
/* Writes the body and what was interned, and leaves both empty. */
void perfetto_emit(struct perfetto_writer *w, uint32_t sequence,
    enum packet_kind kind, uint64_t time_ns);
/* Adds a string to a field of InternedData. Uses `inner'. */
void perfetto_intern(
    struct perfetto_writer *w, unsigned field, uint64_t id, const char *text);
void perfetto_writer_free(struct perfetto_writer *w);

#endif
