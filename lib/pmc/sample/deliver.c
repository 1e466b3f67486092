#include "pmc/sample/deliver.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "base/record.h"

int
pmci_deliver(struct pmc_sampler *s, struct pmc_record *record)
{
	if (pmci_halted(s))
		return -1;
	s->latest = record->time_ns = max_u64(record->time_ns, s->latest);
	s->delivered++;
	if (s->opts.deliver(s->opts.arg, record) < 0)
		s->failure = errno != 0 ? errno : ECANCELED;
	return pmci_halted(s) ? -1 : 0;
}

int
pmci_deliver_context(struct pmc_sampler *s, struct pmc_record *record)
{
	return pmci_wants_context(s) ? pmci_deliver(s, record) : 0;
}

int
pmci_deliver_loss(struct pmc_sampler *s, const struct pmci_sampler_ring *ring,
    enum pmc_loss kind, uint64_t count, uint64_t time_ns)
{
	struct pmc_record record = record_blank(PMC_RECORD_LOST, time_ns);

	if (time_ns < s->reset_at)
		return 0;
	if (kind == PMC_LOSS_RECORDS)
		s->stats.lost += count;
	else if (kind == PMC_LOSS_THROTTLED)
		s->stats.throttled += count;
	else
		s->stats.aux_gaps += count;
	record.cpu = ring->cpu;
	if (ring->event != NULL)
		record.event = ring->event->index;
	record.u.lost = (struct pmc_record_lost) { kind, count };
	return pmci_deliver(s, &record);
}

int
pmci_deliver_no_memory(struct pmc_sampler *s)
{
	s->failure = ENOMEM;
	return -1;
}

void
pmci_notice(struct pmc_sampler *s, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	if (!ARRAY_RESERVE(s->notices, s->notices_capacity, s->nnotices + 1))
		return;
	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return;
	for (size_t i = 0; i < s->nnotices; i++) {
		if (strcmp(s->notices[i], text) == 0) {
			free(text);
			return;
		}
	}
	s->notices[s->nnotices++] = text;
}

int
pmci_deliver_notices(struct pmc_sampler *s)
{
	int rc = 0;

	for (size_t i = 0; i < s->nnotices; i++) {
		struct pmc_record record = record_blank(PMC_RECORD_NOTICE, 0);

		record.u.text.text = s->notices[i];
		rc = pmci_deliver(s, &record);
		free(s->notices[i]);
	}
	s->nnotices = 0;
	return rc;
}
