#include "common/count/ratio.h"

#include <pmc.h>
#include <string.h>
#include <strings.h>

#include "base/macros.h"

/* Names, each followed by a blank. */
struct ratio {
	const char *above, *below;
	double factor;
	const char *words;
};

static const struct ratio ratios[] = {
	{ "instructions inst_retired.any inst_retired.any_p ex_ret_instr inst_retired ",
	    "cycles cpu-cycles unhalted-cycles cpu_cycles ls_not_halted_cyc "
	    "cpu_clk_unhalted.thread cpu_clk_unhalted.thread_p ",
	    1, " instructions per cycle" },
	{ "branch-misses branch-mispredicts ", "branches branch-instructions ",
	    100, "% of branches" },
	{ "cache-misses ", "cache-references ", 100, "% of cache references" },
	{ "L1-dcache-load-misses ", "L1-dcache-loads ", 100, "% of L1 loads" },
	{ "LLC-load-misses ", "LLC-loads ", 100, "% of last-level loads" },
	{ "dTLB-load-misses ", "dTLB-loads ", 100, "% of dTLB loads" },
};

/* A qualifier such as cmask makes it another event; a scope does not. */
static bool
is_one_of(const struct count *count, const char *names)
{
	const char *typed = count->request->typed;
	const size_t length = strcspn(typed, ":,");

	if (count->info.pmc_class == PMC_CLASS_SOFT ||
	    count->info.pmc_class == PMC_CLASS_TSC ||
	    strchr(typed, '=') != NULL)
		return false;
	for (; *names != '\0'; names += strcspn(names, " ") + 1)
		if (strncasecmp(names, typed, length) == 0 &&
		    names[length] == ' ')
			return true;
	return false;
}

bool
ratio_is_sound(const struct count *a, const struct count *b)
{
	const struct pmc_reading *x = &a->reading, *y = &b->reading;

	if (!count_has_value(a) || !count_has_value(b) || a->cpu != b->cpu ||
	    a->cgroup != b->cgroup || a->info.scope != b->info.scope)
		return false;
	if (a->request->group == b->request->group &&
	    !((x->flags | y->flags) & PMC_READING_SPLIT))
		return true;
	return x->status == PMC_STATUS_EXACT && y->status == PMC_STATUS_EXACT &&
	    a->request->system == b->request->system &&
	    a->request->flags == b->request->flags &&
	    CPU_EQUAL(&a->request->cpus, &b->request->cpus);
}

static const struct count *
find_divisor(const struct count_list *list, const struct count *count,
    const struct ratio *ratio)
{
	for (const struct count *c = list->items; c < list->items + list->count;
	     c++)
		if (c->reading.value > 0 && is_one_of(c, ratio->below) &&
		    ratio_is_sound(count, c))
			return c;
	return NULL;
}

static struct number_text
describe_rate(const struct count *count, uint64_t elapsed_ns)
{
	const double amount = count_in_unit(count, count->reading.value);
	const double rate = amount * 1e9 / (double)elapsed_ns;
	struct number_text figure;

	if (strcmp(count->info.unit, "ns") == 0)
		(void)snprintf(figure.text, sizeof(figure.text), "%.2f CPUs",
		    amount / (double)elapsed_ns);
	else if (strcmp(count->info.unit, "uJ") == 0)
		(void)snprintf(figure.text, sizeof(figure.text), "%.16sW",
		    number_short(rate / 1e6).text);
	else
		(void)snprintf(figure.text, sizeof(figure.text), "%.16s%.16s/s",
		    number_short(rate).text, count->info.unit);
	return figure;
}

struct number_text
ratio_describe(const struct count_list *list, const struct count *count,
    uint64_t elapsed_ns)
{
	struct number_text figure = { "" };

	if (!count_has_value(count))
		return figure;
	for (const struct ratio *r = ratios; r < ratios + nitems(ratios); r++) {
		const struct count *divisor = is_one_of(count, r->above) ?
		    find_divisor(list, count, r) :
		    NULL;

		if (divisor != NULL) {
			(void)snprintf(figure.text, sizeof(figure.text),
			    "%.2f%s",
			    r->factor * (double)count->reading.value /
				(double)divisor->reading.value,
			    r->words);
			return figure;
		}
	}
	if (elapsed_ns == 0 || count->reading.value == 0)
		return figure;
	return describe_rate(count, elapsed_ns);
}
