/* What the samples of an event add up to, and in which unit. */
#ifndef ANALYSIS_VIEW_SERIES_H
#define ANALYSIS_VIEW_SERIES_H

#include <string.h>

#include "analysis/profile/profile.h"
#include "analysis/util/number_text.h"
#include "base/macros.h"

/* Counters whose samples may be added up, such as one event's on each CPU. */
struct series {
	const struct profile_event *event; /* the first of them */
	char *title;                       /* unique, and escaped */
	uint64_t samples, weight;
	uint64_t min_weight, max_weight; /* of one sample */
};

/* Samples of waiting time or of a trace mean nothing but by their weights. */
static inline bool
event_is_weighed(const struct profile_event *event)
{
	return (event->flags & (PMC_DECLARED_OFF_CPU | PMC_DECLARED_TRACE)) !=
	    0;
}

static inline bool
event_is_time(const struct profile_event *event)
{
	return (event->flags & PMC_DECLARED_OFF_CPU) != 0 ||
	    (event->unit != NULL && strcmp(event->unit, "ns") == 0);
}

/*
 * Whether its samples stand for unequal numbers of events, as when the kernel
 * varies the period to hold a frequency. A weight of 0 was not recorded.
 */
static inline bool
series_period_varies(const struct series *series)
{
	return !event_is_weighed(series->event) && series->min_weight != 0 &&
	    series->min_weight != series->max_weight;
}

/* A log that gives no rate has a weight of 0 or 1 for every sample. */
static inline bool
series_has_weights(const struct series *series)
{
	const bool has_rate =
	    series->event->period != 0 || series->event->frequency != 0;

	return event_is_weighed(series->event) || series->samples == 0 ||
	    (series->min_weight != 0 && (has_rate || series->max_weight > 1));
}

/* Whether a report with one number adds up weights rather than samples. */
static inline bool
series_is_weighed(const struct series *series)
{
	return event_is_weighed(series->event) || series_period_varies(series);
}

static inline uint64_t
series_amount(const struct series *series, uint64_t samples, uint64_t weight)
{
	return series_is_weighed(series) ? weight : samples;
}

static inline bool
series_amount_is_ns(const struct series *series)
{
	return series_is_weighed(series) && event_is_time(series->event);
}

static inline uint64_t
nearest_microsecond(uint64_t ns)
{
	return ns / NS_PER_US + (ns % NS_PER_US >= NS_PER_US / 2);
}

/* A sum of amounts, in the unit that series_unit() names. */
static inline uint64_t
series_shown(const struct series *series, uint64_t amount)
{
	return series_amount_is_ns(series) ? nearest_microsecond(amount) :
					     amount;
}

/* What its weights count, where that is not time. Never the log's own text. */
static inline const char *
event_counts(const struct profile_event *event)
{
	if (event->unit != NULL && strcmp(event->unit, "instructions") == 0)
		return "instructions";
	return event->unit != NULL && strcmp(event->unit, "calls") == 0 ?
	    "calls" :
	    "events";
}

/* A weight as programs are given it: samples, where none was recorded. */
static inline uint64_t
series_weight(const struct series *series, uint64_t samples, uint64_t weight)
{
	return series_has_weights(series) ? weight : samples;
}

/* A weight as people are given it: "-", where none was recorded. */
static inline struct number_text
series_weight_text(const struct series *series, uint64_t weight)
{
	if (!series_has_weights(series))
		return (struct number_text) { "-" };
	return event_is_time(series->event) ? number_time(weight) :
					      number_count(weight);
}

static inline const char *
series_weight_unit(const struct series *series)
{
	if (!series_has_weights(series))
		return "samples";
	return event_is_time(series->event) ? "ns" :
					      event_counts(series->event);
}

static inline const char *
series_unit(const struct series *series)
{
	if (series_amount_is_ns(series))
		return "microseconds";
	return series_is_weighed(series) ? event_counts(series->event) :
					   "samples";
}

#endif
