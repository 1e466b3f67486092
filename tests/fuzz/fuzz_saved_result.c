/* A saved result is refused with a reason, or can be compared with. */
#include <stdlib.h>

#include "analysis/util/failure.h"
#include "common/repeat/saved_result.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct saved_result *saved =
	    saved_result_parse("input", (const char *)data, size);
	struct results results = { .ncommands = 2,
		.design = { ALPHA_ONE_LOOK, false } };
	const struct count_list none = { 0 };

	if (saved == NULL) {
		if (failure_kind() != FAILURE_BAD_INPUT)
			abort();
		return 0;
	}
	for (uint64_t i = 1; i <= 2; i++)
		if (results_add(&results, 1, &none,
			&(struct metric_results) { 0 },
			&(struct run_usage) { i, i << 24, NULL }) < 0)
			abort();
	if (saved_result_apply(saved, &results) < 0)
		abort();
	results_apply_floor(&results);
	for (size_t i = 0; i < results.nevents; i++) {
		struct change change;

		if (results.events[i].by_command[0].reason != NULL)
			continue;
		change = results_change(&results, &results.events[i], 1);
		if (!(change.low <= change.high))
			abort();
	}
	results_free(&results);
	saved_result_free(saved);
	return 0;
}
