#include "analysis/util/front_end.h"

/* For a program that sets none, such as a test. */
static const struct front_end unnamed = { .name = "libpmc",
	.record = "the recorder",
	.read = "the reader",
	.doctor = "the doctor",
	.list_events = "LIST_EVENTS",
	.import_events = "IMPORT_EVENTS",
	.topdown = "TOPDOWN",
	.root = "ROOT",
	.kernel_dir = "KERNEL_DIR",
	.gmon_dir = "GMON_DIR",
	.event = "EVENT",
	.trace = "TRACE",
	.descendants = "DESCENDANTS",
	.frequency = "FREQUENCY",
	.sample_cpus = "SAMPLE_CPUS",
	.attach = "ATTACH",
	.cgroup = "CGROUP",
	.callgrind = "CALLGRIND",
	.flamegraph = "FLAMEGRAPH",
	.baseline = "BASELINE",
	.gmon = "GMON",
	.top = "TOP",
	.packets = "PACKETS",
	.output = "OUTPUT",
	.process = "PROCESS",
	.pprof = "PPROF" };

const struct front_end *front_end = &unnamed;
