#include "analysis/format/perfetto_packet.h"

/* A trace is a run of its field 1, which holds bytes. */
enum { TRACE_PACKET_TAG = 0x0a };
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE = 10,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_DEFAULTS = 59
};
enum { INTERNED_TEXT = 2 };
enum { SEQUENCE_STARTS = 1, SEQUENCE_GOES_ON = 2 };

static void
write_packet(struct perfetto_writer *w, uint32_t sequence, uint64_t time_ns,
    unsigned flags)
{
	struct message *packet = &w->packet;
	uint8_t head[1 + VARINT_MAX] = { TRACE_PACKET_TAG };

	message_present(packet, PACKET_TIMESTAMP, time_ns);
	message_number(packet, PACKET_SEQUENCE, sequence);
	message_number(packet, PACKET_FLAGS, flags);
	if (w->interned.size > 0 || w->interned.failed)
		message_nest(packet, PACKET_INTERNED, &w->interned);
	if (!packet->failed) {
		put_bytes(w->out, head,
		    (size_t)(varint_store(head + 1, packet->size) - head));
		put_bytes(w->out, packet->data, packet->size);
	}
	packet->size = 0;
}

void
perfetto_begin_sequence(struct perfetto_writer *w, uint32_t sequence)
{
	message_nest(&w->packet, PACKET_DEFAULTS, &w->body);
	write_packet(w, sequence, w->t.timeline->start_ns, SEQUENCE_STARTS);
}

void
perfetto_emit(struct perfetto_writer *w, uint32_t sequence,
    enum packet_kind kind, uint64_t time_ns)
{
	message_nest(&w->packet, kind, &w->body);
	write_packet(w, sequence, time_ns, SEQUENCE_GOES_ON);
}

void
perfetto_intern(
    struct perfetto_writer *w, unsigned field, uint64_t id, const char *text)
{
	message_number(&w->inner, INTERNED_ID, id);
	message_text(&w->inner, INTERNED_TEXT, text);
	message_nest(&w->interned, field, &w->inner);
}

void
perfetto_writer_free(struct perfetto_writer *w)
{
	timed_stacks_free(&w->t);
	free(w->body.data);
	free(w->interned.data);
	free(w->inner.data);
	free(w->packet.data);
}
