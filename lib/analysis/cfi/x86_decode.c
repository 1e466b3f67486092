#include "analysis/cfi/x86_decode.h"

#include "base/macros.h"

/*
 * What follows each opcode. '.': nothing; 'm': ModRM; 'b', 'w', 'd': an
 * immediate of 1, 2, 4 bytes; 'z': one of the operand's size, up to 4; 'v': up
 * to 8; 'B', 'Z': ModRM, then b or z; 'o': an address; 'e': ENTER's 3 bytes;
 * 't', 'T': B or Z for TEST, else m; 'x': it is invalid, or a prefix.
 */
static const char one_byte[] = "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "mmmmbzxxmmmmbzxx"
			       "xxxxxxxxxxxxxxxx"
			       "................"
			       "xxxmxxxxzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZxBmmmmmmmmmmmm"
			       "..........x....."
			       "oooo....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw.xxBZe.w..bx."
			       "mmmmxxx.mmmmmmmm"
			       "bbbbbbbbddxb...."
			       "x.xx..tT......mm";
static const char two_byte[] = "mmmmx.....x.xm.x"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmxxxxmmmmmmmm"
			       "......x.xxxxxxxx"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "BBBBmmm.mmmmmmmm"
			       "dddddddddddddddd"
			       "mmmmmmmmmmmmmmmm"
			       "...mBmxx...mBmmm"
			       "mmmmmmmmmmBmmmmm"
			       "mmBmBBBm........"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm"
			       "mmmmmmmmmmmmmmmm";

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct prefixes {
	uint8_t rex;
	bool short_operand, short_address;
};

/* Returns the byte after the prefixes. */
static uint8_t
take_prefixes(struct cursor *c, struct prefixes *p)
{
	static const uint8_t legacy[] = { 0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65,
		0x66, 0x67, 0xf0, 0xf2, 0xf3 };

	for (;;) {
		const uint8_t byte = cursor_u8(c);
		const bool is_rex = (byte & 0xf0) == 0x40;

		if (!is_rex && memchr(legacy, byte, sizeof(legacy)) == NULL)
			return byte;
		p->rex = is_rex ? byte : 0;
		p->short_operand |= byte == 0x66;
		p->short_address |= byte == 0x67;
	}
}

/* Takes any escape, VEX or EVEX, and the opcode. Returns what follows that. */
static char
take_opcode(struct cursor *c, uint8_t byte, struct x86_instruction *i)
{
	if (byte == 0x0f) {
		byte = cursor_u8(c);
		i->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
		i->opcode = i->map > 1 ? cursor_u8(c) : byte;
	} else if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
		const uint8_t first = cursor_u8(c);

		i->map = byte == 0xc5 ? 1 : first & 7;
		cursor_skip(c, byte == 0x62 ? 2 : byte == 0xc4);
		i->opcode = cursor_u8(c);
		if (i->map == 0)
			return 'x';
	} else {
		i->opcode = byte;
		return one_byte[byte];
	}
	if (i->map == 1)
		return two_byte[i->opcode];
	return i->map == 3 ? 'B' : 'm';
}

static int64_t
take_signed(struct cursor *c, unsigned size)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < size; i++)
		value |= (uint64_t)cursor_u8(c) << 8 * i;
	if (size > 0 && size < 8 && value >> (8 * size - 1) != 0)
		value |= UINT64_MAX << 8 * size;
	return (int64_t)value;
}

static uint8_t
extended(unsigned field, unsigned rex_bit)
{
	return (uint8_t)((field & 7) | (rex_bit != 0 ? 8 : 0));
}

static void
take_modrm(struct cursor *c, uint8_t rex, struct x86_instruction *i)
{
	const unsigned modrm = cursor_u8(c), mod = modrm >> 6;
	unsigned base = modrm & 7, size = mod == 1 ? 1 : mod == 2 ? 4 : 0;

	i->reg = extended(modrm >> 3, rex & REX_R);
	i->direct = mod == 3;
	if (!i->direct && base == X86_RSP) {
		const unsigned sib = cursor_u8(c);

		base = sib & 7;
		if (extended(sib >> 3, rex & REX_X) != X86_RSP)
			i->index = extended(sib >> 3, rex & REX_X);
	}
	i->base = extended(base, rex & REX_B);
	if (mod == 0 && base == X86_RBP) {
		i->base = X86_NO_REGISTER;
		size = 4;
	}
	i->displacement = (int32_t)take_signed(c, size);
}

static unsigned
immediate_size(
    char form, const struct prefixes *p, const struct x86_instruction *i)
{
	const unsigned operand = p->short_operand && !i->wide ? 2 : 4;
	const bool is_test = (i->reg & 7) < 2;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return operand;
	case 'v':
		return i->wide ? 8 : operand;
	case 'o':
		return p->short_address ? 4 : 8;
	case 't':
		return is_test ? 1 : 0;
	case 'T':
		return is_test ? operand : 0;
	default:
		return 0;
	}
}

bool
x86_decode(struct cursor c, struct x86_instruction *i)
{
	struct prefixes p = { 0 };
	char form;

	c = cursor_over(
	    c.base + c.off, min_u64(cursor_left(&c), X86_INSTRUCTION_MAX));
	*i = (struct x86_instruction) { .reg = X86_NO_REGISTER,
		.index = X86_NO_REGISTER };
	form = take_opcode(&c, take_prefixes(&c, &p), i);
	i->wide = (p.rex & REX_W) != 0;
	i->base = extended(i->opcode, p.rex & REX_B);
	if (strchr("mBZtT", form) != NULL)
		take_modrm(&c, p.rex, i);
	i->immediate = take_signed(&c, immediate_size(form, &p, i));
	i->length = (uint8_t)c.off;
	return !c.failed && form != 'x';
}
