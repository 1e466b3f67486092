/* --doctor: what works for this user here, and what would give more. */
#include <libpmc/catalog.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "common/catalog/catalog.h"
#include "common/catalog/doctor_checks.h"
#include "common/output/fields.h"

struct machine_facts {
	struct pmc_catalog_cpu cpu;
	struct utsname system;
	char paranoid[16]; /* empty if unknown */
};

static int
find_facts(struct machine_facts *facts)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");

	*facts = (struct machine_facts) { .cpu.size = sizeof(facts->cpu) };
	if (file != NULL) {
		(void)!fread(
		    facts->paranoid, 1, sizeof(facts->paranoid) - 1, file);
		(void)fclose(file);
	}
	facts->paranoid[strcspn(facts->paranoid, "\n")] = '\0';
	(void)uname(&facts->system);
	return pmc_catalog_cpu(&facts->cpu) < 0 ?
	    failure_from_pmc(FAILURE_SYSTEM) :
	    0;
}

static void
print_machine(FILE *out, const struct machine_facts *facts)
{
	const struct pmc_catalog_cpu *cpu = &facts->cpu;

	(void)fprintf(out,
	    "Linux %s on %s, user %u, perf_event_paranoid %s\nCPU ",
	    facts->system.release, facts->system.machine, geteuid(),
	    facts->paranoid[0] != '\0' ? facts->paranoid : "unknown");
	text_put(out, cpu->cpuid, NULL);
	(void)fputs(cpu->table[0] != '\0' ?
		", event table " :
		", no event table (see --import-events)",
	    out);
	text_put(out, cpu->table, NULL);
	(void)fprintf(out, "%s%s\n\n", cpu->imported ? " (imported)" : "",
	    cpu->core_types > 1 ? ", hybrid" : "");
}

static void
print_verdict(FILE *out, const char *feature, const struct verdict *v)
{
	(void)fprintf(out, "%-3s  %-*s", v->works ? "yes" : "no",
	    v->detail[0] != '\0' ? 24 : 0, feature);
	text_put(out, v->detail, NULL);
	(void)fputc('\n', out);
}

/* Whether the user, or the machine's owner, can do anything about it. */
static const char *
remedy_of(const struct verdict *v)
{
	if (v->cause == PMC_CAUSE_NO_PMU)
		return "turn on the virtual machine's PMU, or use bare metal";
	return v->cause == PMC_CAUSE_UNSUPPORTED ? "" : v->remedy;
}

/* Each remedy once, the smallest first, with all that it would give. */
static void
print_remedies(FILE *out, const struct verdict *verdicts, size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		const char *remedy = remedy_of(&verdicts[i]), *joint = "  For ";
		bool seen = remedy[0] == '\0';

		for (size_t j = 0; j < i; j++)
			seen |= strcmp(remedy, remedy_of(&verdicts[j])) == 0;
		if (seen)
			continue;
		(void)fputs(any ? "" : "\nTo get more:\n", out);
		any = true;
		for (size_t j = i; j < count; j++) {
			if (strcmp(remedy, remedy_of(&verdicts[j])) != 0)
				continue;
			(void)fprintf(out, "%s%s", joint, trials[j].feature);
			joint = ", ";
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
	const struct machine_facts *facts = item;

	field_text(fields, "type", "machine");
	field_text(fields, "kernel", facts->system.release);
	field_text(fields, "architecture", facts->system.machine);
	field_u64(fields, "uid", FIELD_SET, geteuid());
	field_real(fields, "paranoid", or_null(facts->paranoid[0] != '\0'),
	    strtod(facts->paranoid, NULL));
	field_text(fields, "cpuid", facts->cpu.cpuid);
	field_text(fields, "table", unless_empty(facts->cpu.table));
	field_u64(fields, "core_types", FIELD_SET, facts->cpu.core_types);
}

struct feature {
	const char *name;
	const struct verdict *verdict;
};

static void
put_feature(struct fields *fields, const void *item)
{
	const struct feature *feature = item;

	field_text(fields, "type", "feature");
	field_text(fields, "feature", feature->name);
	field_flag(fields, "works", FIELD_SET, feature->verdict->works);
	field_text(fields, "detail", unless_empty(feature->verdict->detail));
	field_text(fields, "remedy", unless_empty(remedy_of(feature->verdict)));
}

int
catalog_doctor(FILE *out, bool json)
{
	struct fields fields = { .out = out };
	struct machine_facts facts;
	struct verdict *verdicts;
	size_t count = 1;

	if (find_facts(&facts) < 0)
		return -1;
	while (trials[count].feature != NULL)
		count++;
	if ((verdicts = calloc(count, sizeof(*verdicts))) == NULL)
		return failure_no_memory();
	if (json)
		fields_line(&fields, put_machine, &facts);
	else
		print_machine(out, &facts);
	for (size_t i = 0; i < count; i++) {
		const struct feature feature = { trials[i].feature,
			&verdicts[i] };

		trials[i].run(&verdicts[i]);
		if (json)
			fields_line(&fields, put_feature, &feature);
		else
			print_verdict(out, feature.name, feature.verdict);
	}
	if (!json)
		print_remedies(out, verdicts, count);
	free(verdicts);
	return 0;
}
