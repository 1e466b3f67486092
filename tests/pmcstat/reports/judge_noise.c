/*
 * The answers of view/sampling_error.h, for a test of the page's copy. A line
 * in is: the model, by shares, comparisons, and the samples, amount and squares
 * of four tallies: the whole before and after, and a part before and after. A
 * line out is: the verdict, difference, margin, and the later part's share's
 * margin.
 */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/view/sampling_error.h"

static struct tally
read_tally(char **at)
{
	struct tally tally;

	tally.samples = strtoull(*at, at, 10);
	tally.amount = strtoull(*at, at, 10);
	tally.squares = strtod(*at, at);
	return tally;
}

int
main(void)
{
	char line[1024];

	while (fgets(line, sizeof(line), stdin) != NULL) {
		char *at = line;
		struct noise_rule rule;
		struct tally before, after;
		struct tally_change change;
		struct share share;

		rule.model = (enum noise_model)strtoul(at, &at, 10);
		rule.by_shares = strtoul(at, &at, 10) != 0;
		rule.critical = noise_critical(strtoul(at, &at, 10));
		rule.before = read_tally(&at);
		rule.after = read_tally(&at);
		before = read_tally(&at);
		after = read_tally(&at);
		change = noise_judge(&rule, &before, &after);
		share = share_estimate(&after, &rule.after, true);
		printf("%d %.17g %.17g %.17g\n", (int)change.verdict,
		    change.difference, change.margin, share_margin(&share));
	}
	return 0;
}
