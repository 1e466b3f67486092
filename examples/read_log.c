/* Prints the samples of each event in a log: read_log FILE */
#include <fcntl.h>
#include <inttypes.h>
#include <libpmc/log.h>
#include <stdio.h>

enum { EVENTS_MAX = 1024 };

static struct tally {
	uint32_t key;
	char name[64];
	uint64_t samples;
} tallies[EVENTS_MAX];
static size_t ntallies;
static uint64_t lost;

static void
take(const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_EVENT && ntallies < EVENTS_MAX) {
		struct tally *tally = &tallies[ntallies++];

		tally->key = record->event;
		(void)snprintf(tally->name, sizeof(tally->name), "%s",
		    record->u.event.name);
	} else if (record->type == PMC_RECORD_SAMPLE) {
		/* A key that was declared again means the later event. */
		for (size_t i = ntallies; i-- > 0;)
			if (tallies[i].key == record->event) {
				tallies[i].samples++;
				break;
			}
	} else if (record->type == PMC_RECORD_LOST &&
	    record->u.lost.kind == PMC_LOSS_RECORDS) {
		lost += record->u.lost.count;
	}
}

int
main(int argc, char **argv)
{
	const struct pmc_record *record;
	void *parser;
	int fd, state;

	if (argc != 2) {
		(void)fputs("usage: read_log FILE\n", stderr);
		return 2;
	}
	if ((fd = open(argv[1], O_RDONLY)) < 0 ||
	    (parser = pmclog_open(fd)) == NULL) {
		perror(argv[1]);
		return 1;
	}
	while ((state = pmclog_read_record(parser, &record)) == PMCLOG_OK)
		take(record);
	if (state == PMCLOG_ERROR)
		(void)fprintf(stderr, "%s\n", pmc_last_error()->message);
	else if (pmclog_pending(parser) > 0)
		(void)fputs("the log ends in the middle of a record\n", stderr);
	for (size_t i = 0; i < ntallies; i++)
		printf(
		    "%10" PRIu64 " %s\n", tallies[i].samples, tallies[i].name);
	printf("%10" PRIu64 " lost\n", lost);
	pmclog_close(parser);
	return state == PMCLOG_ERROR;
}
