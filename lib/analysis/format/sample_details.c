#include "analysis/format/sample_details.h"

#include <inttypes.h>

#include "analysis/util/data_source.h"

static char
prediction_letter(const struct pmc_branch *branch)
{
	if ((branch->flags & PMC_BRANCH_MISPREDICTED) != 0)
		return 'M';
	return (branch->flags & PMC_BRANCH_PREDICTED) != 0 ? 'P' : '-';
}

void
sample_details_put_text(struct writer *out, const struct pmc_record_sample *s)
{
	const char *operation = data_source_operation(s->data_source);
	const char *level = data_level_name(data_source_level(s->data_source));

	if (s->address != 0)
		put_format(out, " data_address=0x%" PRIx64, s->address);
	if (operation != NULL)
		put_format(out, " operation=%s", operation);
	if (level != NULL)
		put_format(out, " source=%s", level);
	if (s->latency != 0)
		put_format(out, " latency=%" PRIu32, s->latency);
	for (uint32_t i = 0; i < s->nbranches; i++)
		put_format(out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/%" PRIu32,
		    s->branches[i].from, s->branches[i].to,
		    prediction_letter(&s->branches[i]), s->branches[i].cycles);
}

static void
put_branch_json(struct json *json, const struct pmc_branch *branch)
{
	const char prediction = prediction_letter(branch);

	json_open(json, '{');
	json_address(json_key(json, "from"), branch->from);
	json_address(json_key(json, "to"), branch->to);
	if (prediction != '-')
		json_bool(json_key(json, "mispredicted"), prediction == 'M');
	else
		json_none(json_key(json, "mispredicted"));
	json_u64_if(
	    json_key(json, "cycles"), branch->cycles != 0, branch->cycles);
	json_close(json, '}');
}

void
sample_details_put_json(struct json *json, const struct pmc_record_sample *s)
{
	if (s->address != 0)
		json_address(json_key(json, "data_address"), s->address);
	if (s->data_source != 0) {
		json_text(json_key(json, "operation"),
		    data_source_operation(s->data_source));
		json_text(json_key(json, "source"),
		    data_level_name(data_source_level(s->data_source)));
		json_address(json_key(json, "data_src"), s->data_source);
	}
	if (s->latency != 0)
		json_u64(json_key(json, "latency"), s->latency);
	if (s->nbranches == 0)
		return;
	json_open(json_key(json, "branches"), '[');
	for (uint32_t i = 0; i < s->nbranches; i++)
		put_branch_json(json, &s->branches[i]);
	json_close(json, ']');
}
