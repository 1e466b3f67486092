/* Works out which layout a log has. No field states the address size. */
#include "pmc/log/parser.h"

enum { I386_INITIALIZE_SIZE = 104, LAST_OLD_MAJOR = 3, FIRST_NEW_MAJOR = 9 };

static bool
is_32_bit(uint32_t cputype)
{
	return cputype == PMC_CPU_PPC_7450 || cputype == PMC_CPU_PPC_E500 ||
	    (cputype >= PMC_CPU_ARMV7_CORTEX_A5 &&
		cputype <= PMC_CPU_ARMV7_CORTEX_A17);
}

void
pmci_layout_set_ours(struct pmci_layout *d)
{
	*d = (struct pmci_layout) { .swap = d->swap,
		.ours = true,
		.word_known = true,
		.word = sizeof(uint64_t),
		.major = LOG_FREEBSD_VERSION >> 24,
		.tsc_hz = NS_PER_SECOND };
}

int
pmci_layout_reset(struct pmci_parser *p, const uint8_t *data, uint32_t size)
{
	struct pmci_layout *d = &p->layout;
	struct cursor c = {
		.base = data, .size = size, .off = 4, .swap = d->swap
	};
	const uint32_t spare = cursor_u32(&c);
	uint32_t version, cputype;

	cursor_skip(&c, d->old ? 4 : 8);
	version = cursor_u32(&c);
	cputype = cursor_u32(&c);
	d->tsc_hz = d->old ? 0 : cursor_u32(&c);
	d->tsc_hz |= d->old ? 0 : (uint64_t)cursor_u32(&c) << 32;
	d->major = version >> 24;
	d->ours = spare == LOG_TAG && d->tsc_hz == NS_PER_SECOND;
	if (c.failed)
		return pmci_parser_damaged(
		    p, "an INITIALIZE record is too short");
	if (d->major > PMC_VERSION_MAJOR)
		return pmci_parser_too_new(p,
		    "the log has pmclog version %u.%u (0x%08x), but this libpmc reads only up to version %d",
		    d->major, version >> 16 & 0xFF, version, PMC_VERSION_MAJOR);
	if (d->old ? d->major > LAST_OLD_MAJOR : d->major < FIRST_NEW_MAJOR)
		return pmci_parser_damaged(p,
		    "no FreeBSD release wrote pmclog version 0x%08x in this layout",
		    version);
	if (d->ours || !(p->options & (PMCLOG_F_WORD32 | PMCLOG_F_WORD64))) {
		const bool narrow = !d->ours &&
		    (size == I386_INITIALIZE_SIZE || is_32_bit(cputype));

		d->word = narrow ? 4 : 8;
		d->word_known = narrow || d->ours;
	}
	return 0;
}

/*
 * `at' is where a path starts if addresses have four bytes. With eight, it is
 * half an address or a pmcid, and those have a byte of all zeros or all ones.
 */
static bool
path_starts_at(const struct pmci_frame *f, size_t at)
{
	if (f->size <= at + 4)
		return true;
	for (size_t i = at; i < at + 4; i++)
		if (f->data[i] == 0 || f->data[i] == 0xFF)
			return false;
	return true;
}

void
pmci_layout_detect_word(struct pmci_layout *d, const struct pmci_frame *f)
{
	bool narrow;

	switch (f->type) {
	case PMCLOG_TYPE_MAP_IN:
		narrow = path_starts_at(f, d->old ? 20 : 28);
		break;
	case PMCLOG_TYPE_PROCEXEC:
		narrow = path_starts_at(f,
		    d->old                          ? 24 :
			d->major == FIRST_NEW_MAJOR ? 28 :
						      32);
		break;
	case PMCLOG_TYPE_MAP_OUT:
		narrow = f->size == (d->old ? 24 : 32);
		break;
	case PMCLOG_TYPE_PCSAMPLE:
		narrow = f->size == 28;
		break;
	case PMCLOG_TYPE_CALLCHAIN:
		/* An even number of short addresses proves nothing. */
		if (f->size % 8 == 0)
			return;
		narrow = true;
		break;
	default:
		return;
	}
	d->word = narrow ? 4 : 8;
	d->word_known = true;
}
