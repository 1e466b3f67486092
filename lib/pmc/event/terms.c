/* Encodings such as "event=0x76,umask=1", laid out by a PMU's sysfs format. */
#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/pmc.h>

#include "base/error.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"
#include "pmc/event/table.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/sysfs.h"

enum { TERM_MAX = 128, ENCODING_MAX = 512 };

struct term_encoder {
	struct pmci_resolver *resolver;
	const struct pmci_pmu *pmu;
	struct perf_event_attr *attr;
	bool nested; /* within a named event, which cannot name another */
};

static int apply(struct term_encoder encoder, const char *terms);

static __u64 *
config_called(struct perf_event_attr *attr, const char *name)
{
	if (strcmp(name, "config") == 0)
		return &attr->config;
	if (strcmp(name, "config1") == 0)
		return &attr->config1;
	return strcmp(name, "config2") == 0 ? &attr->config2 : NULL;
}

/* The bits of "0-7,32-35", or 0 if that is malformed. */
static uint64_t
mask_of(const char *ranges)
{
	uint64_t mask = 0, low, high;

	do {
		if ((ranges = pmci_number(ranges, 10, &low)) == NULL)
			return 0;
		high = low;
		if (*ranges == '-' &&
		    (ranges = pmci_number(ranges + 1, 10, &high)) == NULL)
			return 0;
		if (low > high || high > 63)
			return 0;
		mask |= UINT64_MAX >> (63 - high) & UINT64_MAX << low;
	} while (*ranges++ == ',');
	return mask;
}

static int
deposit(const struct term_encoder *e, const char *term, char *format,
    uint64_t value)
{
	__u64 *config = config_called(e->attr, strsep(&format, ":"));
	const uint64_t mask = format != NULL ? mask_of(format) : 0;
	uint64_t rest = value;

	if (config == NULL || mask == 0)
		return pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "libpmc cannot set the term %s of %s", term, e->pmu->name);
	*config &= ~mask;
	for (uint64_t bits = mask; bits != 0; bits &= bits - 1, rest >>= 1)
		*config |= (rest & 1) != 0 ? bits & -bits : 0;
	if (rest == 0)
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s=%#llx is too large for %s",
	    term, (unsigned long long)value, e->pmu->name);
	return pmci_remedy("the term has %d bits", __builtin_popcountll(mask));
}

static int
append_name(void *list, const char *name)
{
	const size_t used = strlen(list);

	(void)snprintf((char *)list + used, ENCODING_MAX - used, "%s%s",
	    used > 0 ? ", " : "", name);
	return 0;
}

static int
unknown_term(const struct term_encoder *e, const char *term)
{
	char known[ENCODING_MAX] = "config";

	(void)pmci_sysfs_each(
	    append_name, known, PMCI_PMU_DIR "/format", e->pmu->name);
	(void)pmci_fail(EINVAL, PMC_CAUSE_UNKNOWN_EVENT,
	    "%.200s: this machine's %s has no term or event \"%s\"",
	    e->resolver->spec.name, e->pmu->name, term);
	return pmci_remedy("its terms are %s", known);
}

static int
read_unit(const struct term_encoder *e, const char *event)
{
	char unit[64] = "", text[64] = "1";
	const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	double scale;

	if (plain == (locale_t)0)
		return pmci_no_memory();
	if ((pmci_sysfs_text(unit, sizeof(unit), PMCI_PMU_DIR "/events/%s.unit",
		 e->pmu->name, event) < 0 &&
		pmci_refusal_shortage(errno) < 0) ||
	    (pmci_sysfs_text(text, sizeof(text),
		 PMCI_PMU_DIR "/events/%s.scale", e->pmu->name, event) < 0 &&
		pmci_refusal_shortage(errno) < 0)) {
		freelocale(plain);
		return -1;
	}
	scale = strtod_l(text, NULL, plain);
	freelocale(plain);
	if (!(scale > 0))
		return pmci_fail(EINVAL, PMC_CAUSE_FORMAT,
		    "sysfs gives %s the scale \"%s\"", event, text);
	return pmci_resolver_set_unit(e->resolver, unit, scale);
}

struct lookup {
	const char *wanted;
	char found[TERM_MAX];
};

static int
keep_if_wanted(void *arg, const char *name)
{
	struct lookup *lookup = arg;

	if (strchr(name, '.') != NULL || !name_is(lookup->wanted, name))
		return 0;
	(void)snprintf(lookup->found, sizeof(lookup->found), "%s", name);
	return 1;
}

/* The common events that every Arm driver lists where the core has them. */
static bool
is_listed_by_arm(uint64_t code)
{
	return code < 0x40 || (code >= 0x4000 && code <= 0x400b) ||
	    (code >= 0x4020 && code <= 0x4026);
}

bool
pmci_core_lacks(const struct pmci_pmu *pmu, const struct pmci_row *row)
{
	char text[64];

	return pmci_cpu_vendor() == PMCI_VENDOR_ARM && pmu->core &&
	    is_listed_by_arm(pmci_encoding_term(row->encoding, "event")) &&
	    pmci_sysfs_text(text, sizeof(text), PMCI_PMU_DIR "/events/%s",
		pmu->name, row->name) < 0 &&
	    errno == ENOENT;
}

int
pmci_resolver_unimplemented(const struct pmci_resolver *resolver)
{
	return pmci_resolver_unsupported(resolver,
	    "is not implemented by this CPU",
	    "pmc list shows the events that are");
}

/* An event of the PMU's own, or of the CPU's table: cpu_atom/NAME/. */
static int
apply_named(struct term_encoder e, const char *name)
{
	struct lookup lookup = { .wanted = name };
	char text[ENCODING_MAX];
	struct pmci_table table;
	struct pmci_row row = { 0 };
	int found = pmci_sysfs_each(
	    keep_if_wanted, &lookup, PMCI_PMU_DIR "/events", e.pmu->name);

	e.nested = true;
	if (found > 0 &&
	    pmci_sysfs_text(text, sizeof(text), PMCI_PMU_DIR "/events/%s",
		e.pmu->name, lookup.found) == 0)
		return read_unit(&e, lookup.found) < 0 ? -1 : apply(e, text);
	if (found < 0 || (found > 0 && pmci_refusal_shortage(errno) < 0))
		return -1;
	pmci_cpu_id_of(&e.pmu->cpus, text);
	if ((found = pmci_table_find(text, &table)) < 0)
		return -1;
	while (found > 0 && pmci_table_seek(&table, name, &row))
		if (row.pmu[0] == '\0' ? e.pmu->core :
					 pmci_pmu_is(e.pmu->name, row.pmu))
			return pmci_core_lacks(e.pmu, &row) ?
			    pmci_resolver_unimplemented(e.resolver) :
			    apply(e, row.encoding);
	return unknown_term(&e, name);
}

static int
apply_term(const struct term_encoder *e, char *text)
{
	char *term = pmci_trim(strsep(&text, "=")), format[TERM_MAX];
	const char *end = "";
	uint64_t value = 1;

	for (char *at = term; *at != '\0'; at++)
		*at = name_lower(*at);
	if (text != NULL && strcmp(term, "name") == 0)
		return pmci_resolver_set_name(
		    e->resolver, "%s", pmci_trim(text));
	/* A driver leaves "?" for a value that the user must supply. */
	if (term[0] == '\0' || (text != NULL && e->nested && text[0] == '?'))
		return 0;
	if (text != NULL)
		end = pmci_number(pmci_trim(text), 0, &value);
	if (end == NULL || *end != '\0') {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the term %s needs a number, not \"%s\"", term, text);
		return pmci_remedy("write hexadecimal with 0x: event=0xc0");
	}
	if (strcmp(term, "period") == 0)
		e->resolver->event->default_period = value;
	else if (config_called(e->attr, term) != NULL)
		*config_called(e->attr, term) = value;
	else if (strpbrk(term, "./") == NULL &&
	    pmci_sysfs_text(format, sizeof(format), PMCI_PMU_DIR "/format/%s",
		e->pmu->name, term) == 0)
		return deposit(e, term, format, value);
	else if (strpbrk(term, "./") == NULL &&
	    pmci_refusal_shortage(errno) < 0)
		return -1;
	else
		return text == NULL && !e->nested ? apply_named(*e, term) :
						    unknown_term(e, term);
	return 0;
}

static int
apply(struct term_encoder encoder, const char *terms)
{
	while (*terms != '\0') {
		const size_t length = strcspn(terms, ",");
		char term[TERM_MAX];

		if (length >= sizeof(term))
			return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			    "a term is longer than %d bytes", TERM_MAX - 1);
		memcpy(term, terms, length);
		term[length] = '\0';
		if (apply_term(&encoder, term) < 0)
			return -1;
		terms += length + (terms[length] == ',');
	}
	return 0;
}

int
pmci_resolver_add_terms(struct pmci_resolver *resolver,
    const struct pmci_pmu *pmu, const char *terms)
{
	struct pmci_event *event = resolver->event;

	return apply((struct term_encoder) { resolver, pmu,
			 &event->parts[event->nparts - 1].attr, false },
	    terms);
}

static void
describe_core(struct pmci_event *event)
{
	event->pool = PMCI_POOL_CORE;
	event->info.pmc_class = pmci_core_class();
	event->info.width = event->info.pmc_class == PMC_CLASS_ARMV8 ? 32 : 48;
	if (event->info.pmc_class != PMC_CLASS_ARMV8)
		event->caps |= PMC_CAP_EDGE | PMC_CAP_THRESHOLD |
		    PMC_CAP_INVERT | PMC_CAP_QUALIFIER;
}

static void
describe_other(struct pmci_event *event, const struct pmci_pmu *pmu)
{
	event->caps = PMC_CAP_READ | PMC_CAP_WRITE;
	if (name_after(pmu->name, "ibs_") != NULL) {
		event->info.pmc_class = PMC_CLASS_IBS;
		event->period_step = PMCI_IBS_PERIOD_STEP;
		event->caps |= PMC_CAP_INTERRUPT | PMC_CAP_PRECISE;
	} else if (name_after(pmu->name, "power") != NULL) {
		event->info.pmc_class = PMC_CLASS_RAPL;
	} else if (pmu->shared) {
		event->info.pmc_class = PMC_CLASS_UCP;
		if (name_after(pmu->name, "cstate_") == NULL)
			event->pool = PMCI_POOL_UNCORE;
	}
	if (pmu->shared)
		event->caps |= PMC_CAP_SYSWIDE;
}

int
pmci_resolver_add_on_pmu(struct pmci_resolver *resolver,
    const struct pmci_pmu *pmu, bool hybrid, const char *encoding)
{
	struct pmci_event_part *part =
	    pmci_resolver_add_part(resolver, pmu->type, 0);

	if (part == NULL)
		return -1;
	part->some_cpus = pmu->shared || (pmu->core && hybrid);
	if (part->some_cpus)
		part->cpus = pmu->cpus;
	if (pmu->core)
		describe_core(resolver->event);
	else
		describe_other(resolver->event, pmu);
	resolver->modes = pmu->core ? PMCI_MODES_EITHER : PMCI_MODES_BOTH;
	resolver->took_terms = true;
	if (pmci_resolver_add_terms(resolver, pmu, encoding) < 0)
		return -1;
	return pmci_resolver_add_terms(resolver, pmu, resolver->spec.terms);
}

int
pmci_resolver_note_cores(
    struct pmci_resolver *resolver, const struct pmci_pmus *cores)
{
	const struct pmci_event *event = resolver->event;
	char covered[ENCODING_MAX] = "";

	if (event->pool != PMCI_POOL_CORE || event->nparts >= cores->count)
		return 0;
	for (size_t i = 0; i < cores->count; i++)
		for (size_t j = 0; j < event->nparts; j++)
			if (CPU_EQUAL(
				&event->parts[j].cpus, &cores->items[i].cpus))
				(void)append_name(
				    covered, cores->items[i].name);
	return pmci_resolver_add_notice(
	    resolver, "counted only while on the CPUs of %s", covered);
}
