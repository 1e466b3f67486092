/*
 * Traces a piece of its own work with a hardware tracer, into a log.
 *
 *	cc -O2 tracer.c $(pkg-config --cflags --libs libpmc)
 *	./a.out intel_pt//u trace.pmc
 *	pmcstat -R trace.pmc --event traced-calls -G -
 */
#include <fcntl.h>
#include <inttypes.h>
#include <libpmc/log.h>
#include <libpmc/sampler.h>
#include <stdio.h>
#include <unistd.h>

static struct pmc_log *trace_log;

static __attribute__((noinline)) unsigned
fibonacci(unsigned n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int
complain(void)
{
	(void)fprintf(stderr, "tracer: %s\n%s\n", pmc_last_error()->message,
	    pmc_last_error()->remedy);
	return 1;
}

/* An AUX record's data is still in the tracer's buffer: nothing is copied. */
static int
store(void *unused, const struct pmc_record *record)
{
	(void)unused;
	return pmc_log_write(trace_log, record);
}

static int
trace(struct pmc_sampler *sampler)
{
	struct pmc_sampler_stats stats = { .size = sizeof(stats) };
	const struct pmc_record end = { .size = sizeof(end),
		.type = PMC_RECORD_END };
	volatile unsigned n = 20;

	if (pmc_sampler_start(sampler) < 0)
		return complain();
	n = fibonacci(n);
	/* Longer work would call pmc_sampler_poll() now and then. */
	if (pmc_sampler_stop(sampler) < 0 ||
	    pmc_sampler_get_stats(sampler, &stats) < 0 ||
	    pmc_log_write(trace_log, &end) < 0 || pmc_log_flush(trace_log) < 0)
		return complain();
	printf("%" PRIu64 " bytes of trace, %" PRIu64 " gaps\n",
	    stats.aux_bytes, stats.aux_gaps);
	return 0;
}

static int
trace_to_file(struct pmc_sampler *sampler, const char *path)
{
	const struct pmc_log_opts opts = { .size = sizeof(opts),
		.fd = creat(path, 0600),
		.flags = PMC_LOG_F_ALL_FIELDS };
	int status;

	if (opts.fd < 0) {
		perror(path);
		return 1;
	}
	trace_log = pmc_log_create(&opts);
	status = trace_log != NULL ? trace(sampler) : complain();
	if (trace_log != NULL)
		(void)pmc_log_release(trace_log);
	return close(opts.fd) == 0 ? status : 1;
}

int
main(int argc, char **argv)
{
	/* A decoder needs the maps, which come with the context. */
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.flags = PMC_SAMPLER_CONTEXT,
		.deliver = store };
	const struct pmc_event_opts tracer = { .size = sizeof(tracer),
		.flags = PMC_EVENT_TRACE };
	struct pmc_sampler *sampler;
	int status;

	if (argc != 3) {
		(void)fputs("usage: tracer TRACER LOG\n", stderr);
		return 2;
	}
	sampler = pmc_sampler_create(&opts);
	if (sampler == NULL || pmc_sampler_add(sampler, argv[1], &tracer) < 0)
		status = complain();
	else
		status = trace_to_file(sampler, argv[2]);
	pmc_sampler_release(sampler);
	return status;
}
