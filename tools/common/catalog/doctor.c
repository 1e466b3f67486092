/* The doctor: what works for this user here, and what would give more. */
#include <libpmc/catalog.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "base/io.h"
#include "common/catalog/catalog.h"
#include "common/catalog/doctor_features.h"
#include "common/output/fields.h"

struct doctor_machine {
	struct pmc_catalog_cpu cpu;
	struct utsname system;
	char paranoid[16]; /* empty if unknown */
};

static int
describe_machine(struct doctor_machine *machine)
{
	*machine = (struct doctor_machine) { .cpu.size = sizeof(machine->cpu) };
	(void)pmci_read_start("/proc/sys/kernel/perf_event_paranoid",
	    machine->paranoid, sizeof(machine->paranoid));
	machine->paranoid[strcspn(machine->paranoid, "\n")] = '\0';
	(void)uname(&machine->system);
	return pmc_catalog_cpu(&machine->cpu) < 0 ?
	    failure_from_pmc(FAILURE_SYSTEM) :
	    0;
}

static void
print_machine(FILE *out, const struct doctor_machine *machine)
{
	const struct pmc_catalog_cpu *cpu = &machine->cpu;

	(void)fprintf(out,
	    "Linux %s on %s, user %u, perf_event_paranoid %s\nCPU ",
	    machine->system.release, machine->system.machine, geteuid(),
	    machine->paranoid[0] != '\0' ? machine->paranoid : "unknown");
	text_put(out, cpu->cpuid, NULL);
	if (cpu->table[0] != '\0')
		(void)fputs(", event table ", out);
	else
		(void)fprintf(
		    out, ", no event table (see %s)", front_end->import_events);
	text_put(out, cpu->table, NULL);
	(void)fprintf(out, "%s%s\n\n", cpu->imported ? " (imported)" : "",
	    cpu->core_types > 1 ? ", hybrid" : "");
}

static void
print_status(
    FILE *out, const char *feature, const struct feature_status *status)
{
	(void)fprintf(out, "%-3s  %-*s", status->works ? "yes" : "no",
	    status->detail[0] != '\0' ? 24 : 0, feature);
	text_put(out, status->detail, NULL);
	(void)fputc('\n', out);
}

/* What the user or the machine's owner can do about it, or "". */
static const char *
remedy_of(const struct feature_status *status)
{
	if (status->cause == PMC_CAUSE_NO_PMU)
		return "turn on the virtual machine's PMU, or use bare metal";
	return status->cause == PMC_CAUSE_UNSUPPORTED ? "" : status->remedy;
}

/* Each remedy once, the smallest first, with all that it would give. */
static void
print_remedies(FILE *out, const struct feature_status *statuses, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		const char *remedy = remedy_of(&statuses[i]),
			   *separator = "  For ";
		bool seen = remedy[0] == '\0';

		for (size_t j = 0; j < i; j++)
			seen |= strcmp(remedy, remedy_of(&statuses[j])) == 0;
		if (seen)
			continue;
		(void)fputs(any ? "" : "\nTo get more:\n", out);
		any = true;
		for (size_t j = i; j < count; j++) {
			if (strcmp(remedy, remedy_of(&statuses[j])) != 0)
				continue;
			(void)fprintf(
			    out, "%s%s", separator, doctor_features[j].name);
			separator = ", ";
		}
		(void)fprintf(out, ":\n      %s\n", remedy);
	}
	if (!any)
		(void)fputs(
		    "\nEverything that this machine has is available.\n", out);
}

static const char *
unless_empty(const char *text)
{
	return text[0] != '\0' ? text : NULL;
}

static void
put_machine(struct fields *fields, const void *item)
{
	const struct doctor_machine *machine = item;

	field_text(fields, "type", "machine");
	field_text(fields, "kernel", machine->system.release);
	field_text(fields, "architecture", machine->system.machine);
	field_u64(fields, "uid", FIELD_SET, geteuid());
	field_real(fields, "paranoid", or_null(machine->paranoid[0] != '\0'),
	    strtod(machine->paranoid, NULL));
	field_text(fields, "cpuid", machine->cpu.cpuid);
	field_text(fields, "table", unless_empty(machine->cpu.table));
	field_u64(fields, "core_types", FIELD_SET, machine->cpu.core_types);
}

struct feature_line {
	const char *name;
	const struct feature_status *status;
};

static void
put_feature(struct fields *fields, const void *item)
{
	const struct feature_line *feature = item;

	field_text(fields, "type", "feature");
	field_text(fields, "feature", feature->name);
	field_flag(fields, "works", FIELD_SET, feature->status->works);
	field_text(fields, "detail", unless_empty(feature->status->detail));
	field_text(fields, "remedy", unless_empty(remedy_of(feature->status)));
}

int
catalog_doctor(FILE *out, bool json)
{
	struct fields fields = { .out = out };
	struct doctor_machine machine;
	struct feature_status *statuses;
	size_t count = 1;

	if (describe_machine(&machine) < 0)
		return -1;
	while (doctor_features[count].name != NULL)
		count++;
	if ((statuses = calloc(count, sizeof(*statuses))) == NULL)
		return failure_no_memory();
	if (json)
		fields_line(&fields, put_machine, &machine);
	else
		print_machine(out, &machine);
	for (size_t i = 0; i < count; i++) {
		const struct feature_line feature = { doctor_features[i].name,
			&statuses[i] };

		doctor_features[i].try(&statuses[i]);
		if (json)
			fields_line(&fields, put_feature, &feature);
		else
			print_status(out, feature.name, feature.status);
	}
	if (!json)
		print_remedies(out, statuses, count);
	free(statuses);
	return 0;
}
