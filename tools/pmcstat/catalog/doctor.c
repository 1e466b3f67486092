/* --doctor: what works for this user here, and what would give more. */
#include <libpmc/catalog.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "pmcstat/catalog/catalog.h"
#include "pmcstat/catalog/trials.h"

static void
print_machine(FILE *out, const struct pmc_catalog_cpu *cpu)
{
	FILE *file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
	char level[16] = "";
	struct utsname system = { 0 };

	if (file != NULL) {
		(void)!fread(level, 1, sizeof(level) - 1, file);
		(void)fclose(file);
	}
	level[strcspn(level, "\n")] = '\0';
	(void)uname(&system);
	(void)fprintf(out,
	    "Linux %s on %s, user %u, perf_event_paranoid %s\nCPU ",
	    system.release, system.machine, geteuid(),
	    level[0] != '\0' ? level : "unknown");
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

int
catalog_doctor(FILE *out)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };
	struct verdict *verdicts;
	size_t count = 1;

	if (pmc_catalog_cpu(&cpu) < 0)
		return fail_from_pmc(EX_OSERR);
	while (trials[count].feature != NULL)
		count++;
	if ((verdicts = calloc(count, sizeof(*verdicts))) == NULL)
		return fail_no_memory();
	print_machine(out, &cpu);
	for (size_t i = 0; i < count; i++) {
		trials[i].run(&verdicts[i]);
		print_verdict(out, trials[i].feature, &verdicts[i]);
	}
	print_remedies(out, verdicts, count);
	free(verdicts);
	return 0;
}
