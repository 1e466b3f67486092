/*
 * Turns a script into a pmclog, from standard input to standard output. Each
 * line is TYPE TIME PID TID CPU EVENT and the type's own fields, in the order
 * of fill() below. Numbers are decimal; a string is "x" and its bytes in hex.
 */
#include <libpmc/log.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEPTH_MAX = 1024 };

static uint64_t
number(char **at)
{
	return strtoull(*at, at, 10);
}

/* Decodes in place. */
static char *
string(char **at)
{
	char *const text = *at + 1, *to = text;

	for (*at += 2; **at > ' '; *at += 2)
		*to++ =
		    (char)strtoul((char[]) { (*at)[0], (*at)[1], 0 }, NULL, 16);
	*to = '\0';
	return text;
}

static void
fill(struct pmc_record *r, char **at, uint64_t *chain)
{
	switch (r->type) {
	case PMC_RECORD_START:
		r->u.start.command = string(at);
		break;
	case PMC_RECORD_EVENT:
		r->u.event.name = string(at);
		r->u.event.unit = string(at);
		r->u.event.period = number(at);
		r->u.event.flags = (uint32_t)number(at);
		r->u.event.precise = (uint32_t)number(at);
		break;
	case PMC_RECORD_NAME:
		r->u.task.name = string(at);
		break;
	case PMC_RECORD_MAP:
		r->u.map.path = string(at);
		r->u.map.object = (uint32_t)number(at);
		r->u.map.start = r->u.map.bias = number(at);
		r->u.map.length = number(at);
		r->u.map.flags = PMC_MAP_BIAS;
		r->u.map.build_id_size = 20;
		memset(r->u.map.build_id, (int)r->u.map.object, 20);
		break;
	case PMC_RECORD_SYMBOL:
		r->u.symbol.name = string(at);
		r->u.symbol.object = (uint32_t)number(at);
		r->u.symbol.start = number(at);
		r->u.symbol.length = number(at);
		break;
	case PMC_RECORD_SAMPLE:
	case PMC_RECORD_WAKEUP:
		if (r->type == PMC_RECORD_WAKEUP)
			r->u.sample.woken = (int32_t)number(at);
		else
			r->u.sample.weight = number(at);
		r->u.sample.flags = (uint32_t)number(at);
		r->u.sample.chain = chain;
		while (**at == ' ' && r->u.sample.depth < DEPTH_MAX)
			chain[r->u.sample.depth++] = number(at);
		break;
	case PMC_RECORD_FORK:
		r->u.task.parent_pid = r->u.task.parent_tid =
		    (int32_t)number(at);
		break;
	case PMC_RECORD_SWITCH:
		r->u.switched.flags = (uint32_t)number(at);
		r->u.switched.futex = number(at);
		break;
	case PMC_RECORD_REGION:
		r->u.region.name = string(at);
		r->u.region.flags = (uint32_t)number(at);
		break;
	case PMC_RECORD_LOST:
		r->u.lost.kind = (uint32_t)number(at);
		r->u.lost.count = number(at);
		break;
	case PMC_RECORD_TIMES:
		r->u.times.wall_ns = number(at);
		r->u.times.cpu_ns = number(at);
		break;
	case PMC_RECORD_NOTICE:
		r->u.text.text = string(at);
		break;
	default:
		break;
	}
}

int
main(void)
{
	const struct pmc_log_opts opts = { sizeof(opts), .fd = STDOUT_FILENO,
		.flags = PMC_LOG_F_ALL_FIELDS };
	struct pmc_log *log = pmc_log_create(&opts);
	uint64_t chain[DEPTH_MAX];
	char *line = NULL;
	size_t capacity = 0;
	int status = log != NULL ? 0 : -1;

	while (status == 0 && getline(&line, &capacity, stdin) > 0) {
		struct pmc_record record = { .size = sizeof(record) };
		char *at = line;

		record.type = (uint32_t)number(&at);
		record.time_ns = number(&at);
		record.pid = (int32_t)number(&at);
		record.tid = (int32_t)number(&at);
		record.cpu = (int32_t)number(&at);
		record.event = (uint32_t)number(&at);
		fill(&record, &at, chain);
		status = pmc_log_write(log, &record);
	}
	free(line);
	return log == NULL || pmc_log_release(log) != 0 || status != 0;
}
