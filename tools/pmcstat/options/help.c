#include "pmcstat/options/help.h"

#include "base/macros.h"

static const char usage[] =
    "usage: pmcstat [options] [--] COMMAND [ARG]...\n"
    "       pmcstat [options] -t PID|PATTERN | --cgroup PATH | -s|-S EVENT\n"
    "       pmcstat [options] --compare 'COMMAND A' 'COMMAND B'...\n"
    "       pmcstat [options] -R LOG [-R LOG]...\n"
    "       pmcstat -L | -u TEXT | --doctor [--verify] | --help\n";

static const char *const sections[] = {
	"Examples:\n"
	"  pmcstat make                                 totals for make and its children\n"
	"  pmcstat --flamegraph out.html -- ./app       where the time goes\n"
	"  pmcstat --compare './old in' './new in'      did my change help?\n"
	"  pmcstat -w 1 -p '{task-clock,page-faults}' -t 1234     a row each second\n"
	"  pmcstat -O run.pmc ./app && pmcstat -R run.pmc -G -    record, then report\n",

	"Events (EVENT is a name, a list a,b or a group '{a,b}'):\n"
	"  -p EVENT, -s EVENT     count it in the target processes, or on each CPU\n"
	"  -P EVENT, -S EVENT     sample it in the target processes, or on each CPU\n"
	"  --trace TRACER         record a hardware trace, such as intel_pt\n"
	"  --topdown              count where the pipeline's slots went\n"
	"  --counters N           use at most N counters at a time\n"
	"  -L                     list the events\n"
	"  -u TEXT                describe the events whose names hold TEXT\n"
	"  --import-events DIR    learn the events of a Linux pmu-events folder\n"
	"  --doctor               what works for you here, and how to get more\n"
	"  --verify               with --doctor: check that this machine counts rightly\n",

	"For the events named after them (* turns on and off):\n"
	"  -d *                   include descendants\n"
	"  -c CPUS                use these CPUs, as in 0,2,4-7\n"
	"  -C *                   print running totals, not each interval's count\n"
	"  -E *, -W *             log a count at each exit, or each context switch\n"
	"  -n COUNT               take a sample every COUNT events\n"
	"  --frequency HZ         take HZ samples a second (about 1000)\n"
	"  -N *                   take no call chains\n"
	"  -U                     no effect: kernel stacks always go on into user code\n"
	"  --filter EXPR          filter the next tracepoint or tracer\n"
	"  -b                     let the groups that fit keep their counters\n",

	"What to measure, and when:\n"
	"  -t PID|PATTERN         running processes; may be repeated\n"
	"  --cgroup PATH          a container or service; may be repeated\n"
	"  -l SECS                stop after this long\n"
	"  --delay SECS           start after this long\n"
	"  --paused               start at SIGUSR2; SIGUSR1 pauses again\n",

	"Counts:\n"
	"  --summary              totals and ratios, for people\n"
	"  --json, --csv          for programs\n"
	"  --per-thread           each thread's counts too\n"
	"  --prometheus FILE      keep a node_exporter text file current\n"
	"  -w SECS                print or refresh at this interval (5)\n"
	"  -o FILE                write here, not to standard error; - is stdout\n"
	"  -q, -v                 say less, or more\n",

	"Repeated runs:\n"
	"  --repeat N             mean, spread and outliers of N runs\n"
	"  --compare              each command against the first (20 runs of each)\n"
	"  --warmup N             runs to discard first (1)\n"
	"  --threshold [EVENT=]PERCENT   exit 1 if a count surely rose by more\n",

	"Recording:\n"
	"  -O LOG                 write a log: FILE, FILE.zst, - or HOST:PORT\n"
	"  --unwind auto|fp|dwarf how to walk user stacks\n"
	"  --off-cpu              also record time spent waiting\n"
	"  --rotate-time SECS, --rotate-size BYTES   start a new log this often\n"
	"  --rotate-keep N        keep only the newest N logs\n"
	"  --trace-size BYTES     the size of each trace buffer\n"
	"  --snapshot             keep only the end of each trace\n",

	"Reports, from -R or a live run (a FILE of - is the output stream):\n"
	"  -R LOG                 read a pmclog or perf.data file; repeat to merge\n"
	"  --flamegraph FILE      an interactive .html page, or an .svg picture\n"
	"  --baseline LOG         show in it what grew and shrank since LOG\n"
	"  --folded FILE          folded stacks\n"
	"  --pprof FILE           a profile for pprof\n"
	"  -G FILE, -F FILE       a call graph; a callgrind file\n"
	"  -g [-e] [-D DIR] [-M FILE]   gmon files, wide buckets, their folder and map\n"
	"  -m FILE, -a FILE       each sample's address, or its whole chain\n"
	"  -T                     the hottest functions, live\n"
	"  --packets              the packets of a trace\n",

	"Report settings:\n"
	"  --process PID|NAME, --thread TID|NAME, -i TID, --event NAME, --time FROM:TO\n"
	"                         use only these samples\n"
	"  --inline, --lines      show inlined functions; show source lines\n"
	"  -z DEPTH               frames that -G, -g and -T use (16)\n"
	"  -A, -I                 keep addresses apart; show them as symbol+offset\n"
	"  -f NAME=VALUE          threshold=PERCENT or skiplink=0|1\n"
	"  -r DIR, -k DIR         where to find binaries; and the kernel\n",

	"  -h, --help, --version  pmcstat(8) is the full reference\n",
};

void
help_print_usage(FILE *out)
{
	(void)fputs(usage, out);
}

void
help_print(FILE *out)
{
	help_print_usage(out);
	for (size_t i = 0; i < nitems(sections); i++)
		(void)fprintf(out, "\n%s", sections[i]);
}
