#include "analysis/trace/pt_config.h"

const bool pt_available = true;

struct pt_config
pt_configure(const struct tracer *tracer, const struct stream *stream,
    const struct segment *segment)
{
	struct pt_config config;

	pt_config_init(&config);
	config.begin = stream->bytes + segment->begin;
	config.end = stream->bytes + segment->end;
	config.mtc_freq = tracer->mtc_freq;
	config.nom_freq = tracer->nom_freq;
	config.cpuid_0x15_eax = tracer->tsc_ctc_d;
	config.cpuid_0x15_ebx = tracer->tsc_ctc_n;
	if (tracer->family != 0) {
		config.cpu = (struct pt_cpu) { pcv_intel, tracer->family,
			tracer->model, tracer->stepping };
		(void)pt_cpu_errata(&config.errata, &config.cpu);
	}
	return config;
}
