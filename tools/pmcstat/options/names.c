#include "pmcstat/options/names.h"

#include <stdio.h>

/* "+" stops at the command; ":" tells a missing argument from a bad option. */
const char short_options[] =
    "+:ACD:EF:G:ILM:NO:P:R:S:TUWa:bc:def:ghi:k:l:m:n:o:p:qr:s:t:u:vw:z:";

const struct option long_options[] = {
	{ "baseline", required_argument, NULL, OPT_BASELINE },
	{ "cgroup", required_argument, NULL, OPT_CGROUP },
	{ "compare", no_argument, NULL, OPT_COMPARE },
	{ "counters", required_argument, NULL, OPT_COUNTERS },
	{ "csv", no_argument, NULL, OPT_CSV },
	{ "delay", required_argument, NULL, OPT_DELAY },
	{ "doctor", no_argument, NULL, OPT_DOCTOR },
	{ "event", required_argument, NULL, OPT_EVENT },
	{ "filter", required_argument, NULL, OPT_FILTER },
	{ "flamegraph", required_argument, NULL, OPT_FLAMEGRAPH },
	{ "folded", required_argument, NULL, OPT_FOLDED },
	{ "frequency", required_argument, NULL, OPT_FREQUENCY },
	{ "help", no_argument, NULL, OPT_HELP },
	{ "import-events", required_argument, NULL, OPT_IMPORT_EVENTS },
	{ "inline", no_argument, NULL, OPT_INLINE },
	{ "json", no_argument, NULL, OPT_JSON },
	{ "lines", no_argument, NULL, OPT_LINES },
	{ "off-cpu", no_argument, NULL, OPT_OFF_CPU },
	{ "packets", no_argument, NULL, OPT_PACKETS },
	{ "paused", no_argument, NULL, OPT_PAUSED },
	{ "per-thread", no_argument, NULL, OPT_PER_THREAD },
	{ "pprof", required_argument, NULL, OPT_PPROF },
	{ "process", required_argument, NULL, OPT_PROCESS },
	{ "prometheus", required_argument, NULL, OPT_PROMETHEUS },
	{ "repeat", required_argument, NULL, OPT_REPEAT },
	{ "rotate-keep", required_argument, NULL, OPT_ROTATE_KEEP },
	{ "rotate-size", required_argument, NULL, OPT_ROTATE_SIZE },
	{ "rotate-time", required_argument, NULL, OPT_ROTATE_TIME },
	{ "snapshot", no_argument, NULL, OPT_SNAPSHOT },
	{ "summary", no_argument, NULL, OPT_SUMMARY },
	{ "thread", required_argument, NULL, OPT_THREAD },
	{ "threshold", required_argument, NULL, OPT_THRESHOLD },
	{ "time", required_argument, NULL, OPT_TIME },
	{ "topdown", no_argument, NULL, OPT_TOPDOWN },
	{ "trace", required_argument, NULL, OPT_TRACE },
	{ "trace-size", required_argument, NULL, OPT_TRACE_SIZE },
	{ "unwind", required_argument, NULL, OPT_UNWIND },
	{ "verify", no_argument, NULL, OPT_VERIFY },
	{ "version", no_argument, NULL, OPT_VERSION },
	{ "warmup", required_argument, NULL, OPT_WARMUP },
	{ NULL, 0, NULL, 0 },
};

struct option_name
option_name(int code)
{
	struct option_name name = { { '-', (char)code } };

	for (const struct option *o = long_options; o->name != NULL; o++)
		if (o->val == code)
			(void)snprintf(
			    name.text, sizeof(name.text), "--%s", o->name);
	return name;
}
