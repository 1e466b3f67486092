#include "common/count/ratio.h"

#include <pmc.h>
#include <string.h>

#include "analysis/metric/built_in.h"
#include "analysis/metric/formula.h"
#include "base/macros.h"

/* The built-in metrics that are shown unasked. Each is one event over another.
 */
static const char *const ratios[] = { "ipc", "branch_miss_ratio",
	"cache_miss_ratio", "l1d_miss_ratio", "llc_miss_ratio",
	"dtlb_miss_ratio" };

static bool
is_event(const struct count *count, const char *name)
{
	return count->info.pmc_class != PMC_CLASS_SOFT &&
	    count->info.pmc_class != PMC_CLASS_TSC &&
	    metric_event_is(count->request->typed, name);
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
find_divisor(
    const struct count_list *list, const struct count *count, const char *name)
{
	for (const struct count *c = list->items; c < list->items + list->count;
	     c++)
		if (c->reading.value > 0 && is_event(c, name) &&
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

/* Empty unless the count is the row's dividend, and its divisor is there. */
static struct number_text
describe_ratio(const struct count_list *list, const struct count *count,
    const struct metric_row *row)
{
	const struct count *divisor = NULL;
	struct number_text figure = { "" };
	struct formula f;

	if (formula_parse(&f, row->formula, NULL, NULL) == 0 &&
	    is_event(count, f.nodes[0].name))
		divisor = find_divisor(list, count, f.nodes[1].name);
	if (divisor != NULL)
		(void)snprintf(figure.text, sizeof(figure.text), "%.2f%s%s",
		    (row->scale != 0 ? row->scale : 1) *
			(double)count->reading.value /
			(double)divisor->reading.value,
		    row->unit[0] == '%' ? "" : " ", row->unit);
	formula_free(&f);
	return figure;
}

struct number_text
ratio_describe(const struct count_list *list, const struct count *count,
    uint64_t elapsed_ns)
{
	struct number_text figure = { "" };

	if (!count_has_value(count))
		return figure;
	for (size_t i = 0; i < nitems(ratios); i++) {
		figure =
		    describe_ratio(list, count, metric_built_in(ratios[i]));
		if (figure.text[0] != '\0')
			return figure;
	}
	if (elapsed_ns == 0 || count->reading.value == 0)
		return figure;
	return describe_rate(count, elapsed_ns);
}
