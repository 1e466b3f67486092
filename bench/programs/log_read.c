/* log_read write FILE SAMPLES makes a log; log_read read FILE parses it. */
#include <err.h>
#include <fcntl.h>
#include <libpmc/log.h>
#include <stdlib.h>

#include "base/record.h"
#include "base/table.h"

/* Stacks of 10 to 40 frames, as an interpreter has. */
static int
write_log(int fd, unsigned long samples)
{
	struct pmc_log *log = pmc_log_create(&(struct pmc_log_opts) {
	    .size = sizeof(struct pmc_log_opts), .fd = fd });
	struct pmc_record record = record_blank(PMC_RECORD_EVENT, 0);
	uint64_t chain[40];

	for (size_t i = 0; i < 40; i++)
		chain[i] = 0x550000001000 + 64 * i;
	record.event = 0;
	record.u.event.name = "cpu-clock";
	(void)pmc_log_write(log, &record);
	record.type = PMC_RECORD_SAMPLE;
	for (unsigned long i = 0; i < samples; i++) {
		record.u.sample = (struct pmc_record_sample) { .weight = 1,
			.chain = chain,
			.depth = 10 + (uint32_t)(hash_mix(i, 0) % 31) };
		(void)pmc_log_write(log, &record);
	}
	return pmc_log_release(log);
}

static int
read_log(int fd)
{
	void *parser = pmclog_open(fd);
	struct pmclog_ev ev;

	while (pmclog_read(parser, &ev) == 0)
		continue;
	pmclog_close(parser);
	return ev.pl_state == PMCLOG_EOF ? 0 : -1;
}

int
main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: log_read write FILE SAMPLES | read FILE");
	if ((argc > 3 ? write_log(
			    creat(argv[2], 0600), strtoul(argv[3], NULL, 10)) :
			read_log(open(argv[2], O_RDONLY))) < 0)
		errx(1, "%s", pmc_last_error()->message);
	return 0;
}
