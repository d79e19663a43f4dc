#include "forms.h"

#include "system.h"

enum {
    REX = 0x40,
    REX_W = 8,
    REX_R = 4,
    REX_X = 2,
    REX_B = 1,
    ESCAPE = 0x0f,
    ESCAPED = 0x100, /* added to an opcode that follows it */
    PREFIX_NO_TRACK = 0x3e,
    MOD_REGISTER = 3,
    RM_SIB = 4,
    RM_RELATIVE = 5,

    MOST_FORMS = 2048, /* a compiler uses about 500 */
    NOT_LEARNT = 0,
    NO_FORM = UINT16_MAX,
};

/* Those that select another instruction, or another size. */
static const uint8_t prefixes[] = {0, 0x66, 0xf2, 0xf3};
static const uint8_t prefix_numbers[256] = {[0x66] = 1, [0xf2] = 2, [0xf3] = 3};

/* Further prefixes and escapes, and instructions that the rm field or an immediate shapes. */
static const struct {
    uint16_t first, last;
} formless[] = {
    {0x26, 0x26},   {0x2e, 0x2e},   {0x36, 0x36},   {0x3e, 0x3e},   {0x40, 0x4f},   {0x62, 0x62},
    {0x64, 0x67},   {0x8f, 0x90},   {0xa0, 0xa3},   {0xc2, 0xc2},   {0xc4, 0xc5},   {0xd8, 0xdf},
    {0xf0, 0xf0},   {0xf2, 0xf3},   {0x101, 0x101}, {0x10f, 0x10f}, {0x11a, 0x11b}, {0x120, 0x123},
    {0x138, 0x13f}, {0x1a6, 0x1a7}, {0x1ae, 0x1ae},
};

/* What a field of the encoding names, if that is a general register. */
enum role { IS_USED = 1, IS_WRITTEN = 2, IS_BYTE = 4 };

struct form {
    uint8_t reg_role, rm_role; /* without a ModRM byte, rm is the opcode's low bits */
    uint8_t immediate_bytes;
    bool has_modrm, has_address;
    int8_t reg, rm;                  /* as in the example */
    _Alignas(8) struct insn example; /* less the registers that those two name */
} __attribute__((aligned(64)));

static struct form forms[MOST_FORMS];
static atomic_uint form_count;
/* By prefix, REX.W, opcode, and what the next byte would mean as a ModRM byte. */
enum { VARIANTS = 16 };
static _Atomic uint16_t form_numbers[COUNT_OF(prefixes)][2][2 * ESCAPED][VARIANTS];

/* The bytes up to the opcode. */
struct head {
    unsigned segment, prefix, rex, opcode;
    unsigned rex_at, length;
};

static inline struct head read_head(const uint8_t *bytes)
{
    struct head head = {0};
    unsigned at = bytes[0] == PREFIX_FS || bytes[0] == PREFIX_NO_TRACK;
    head.segment = bytes[0] == PREFIX_FS ? PREFIX_FS : 0;
    head.prefix = prefix_numbers[bytes[at]];
    head.rex_at = at += head.prefix != 0;
    bool has_rex = (bytes[at] & 0xf0) == REX;
    head.rex = bytes[at] & -has_rex;
    at += has_rex;
    bool escaped = bytes[at] == ESCAPE;
    at += escaped;
    head.opcode = escaped * ESCAPED + bytes[at];
    head.length = at + 1;
    return head;
}

static inline _Atomic uint16_t *variants_of(struct head head)
{
    return form_numbers[head.prefix][head.rex / REX_W & 1][head.opcode];
}

static inline unsigned variant_of(unsigned modrm)
{
    return (modrm >> 6 == MOD_REGISTER) << 3 | (modrm >> 3 & 7);
}

static inline int64_t signed_at(const uint8_t *bytes, unsigned count)
{
    int32_t word;
    int64_t wide;
    __builtin_memcpy(&word, bytes, sizeof word);
    if (count == sizeof wide)
        return *(int64_t *)__builtin_memcpy(&wide, bytes, sizeof wide);
    return count == sizeof word ? word : count == 2 ? (int16_t)word : count ? (int8_t)word : 0;
}

/* A ModRM byte's memory operand, and how many bytes follow for it. */
struct address {
    int base, index;
    unsigned scale, sib_bytes, displacement_bytes;
    bool is_relative;
};

static inline struct address read_address(const uint8_t *modrm, unsigned rex)
{
    static const uint8_t displacement_bytes[] = {0, 1, 4};
    unsigned mod = modrm[0] >> 6;
    bool has_sib = (modrm[0] & 7) == RM_SIB;
    unsigned base = modrm[has_sib] & 7;
    int index = (modrm[1] >> 3 & 7) | (rex & REX_X) << 2;
    bool has_index = has_sib & (index != RSP);
    bool lacks_base = (mod == 0) & (base == RM_RELATIVE);
    return (struct address){
        .base = (int)(base | (rex & REX_B) << 3) | -lacks_base,
        .index = index | -!has_index,
        .scale = 1U << (modrm[1] >> 6 & -has_index),
        .sib_bytes = has_sib,
        .displacement_bytes = displacement_bytes[mod] + 4 * lacks_base,
        .is_relative = lacks_base & !has_sib,
    };
}

/* Without a REX prefix, bytes 4 to 7 are the second ones of registers 0 to 3. */
static inline unsigned register_in(unsigned field, unsigned role, unsigned rex)
{
    return field & ~(role & IS_BYTE & -(rex == 0));
}

static inline void use(struct insn *insn, unsigned gpr, unsigned role)
{
    insn->gprs |= (role & IS_USED) << gpr;
    insn->gprs_written |= (role / IS_WRITTEN & 1) << gpr;
}

static void set_operands(struct insn *insn, const struct form *form, const struct operand *place)
{
    for (unsigned i = 0; i < insn->operand_count; i++) {
        struct operand *operand = &insn->operands[i];
        *operand = form->example.operands[i];
        if (!form->has_address || operand->base != form->rm)
            continue;
        operand->displacement = place->displacement;
        operand->base = place->base;
        operand->index = place->index;
        operand->scale = place->scale;
        operand->segment = place->segment;
    }
}

static int8_t instead_of(int8_t gpr, const struct form *form, unsigned reg, unsigned rm)
{
    return (int8_t)(gpr < R8 ? gpr : gpr == form->rm ? (int)rm : (int)reg);
}

/* The example's immediate is 1, so its displacement is the sign with which any other is added. */
static void set_sum(struct insn *insn, const struct form *form, const struct operand *place,
                    unsigned reg, unsigned rm)
{
    const struct sum_into *sum = &form->example.sum;
    insn->sum = (struct sum_into){
        instead_of(sum->into, form, reg, rm), instead_of(sum->base, form, reg, rm),
        instead_of(sum->index, form, reg, rm), sum->scale, sum->displacement};
    if (sum->into == RSP && form->rm_role & IS_WRITTEN && rm == RSP) /* pop rsp */
        insn->sum.into = NO_GPR;
    else if (sum->into >= R8 && form->has_address)
        insn->sum = (struct sum_into){insn->sum.into, place->base, place->index, place->scale,
                                      place->displacement};
    else if (sum->into != RSP && form->immediate_bytes)
        insn->sum.displacement *=
            signed_at(insn->bytes + insn->length - form->immediate_bytes, form->immediate_bytes);
}

static void note_relative(struct insn *insn, struct head head, unsigned reg)
{
    insn_note_relative(insn, head.length, signed_at(insn->bytes + head.length + 1, 4));
    if (head.opcode == 0x8d && head.rex & REX_W)
        insn->relative.lea_into = (int8_t)reg;
    if (head.rex) {
        insn->relative.extension = head.rex_at;
        insn->relative.clear = REX_B_AND_X;
    }
}

enum form_answer form_decode(struct insn *insn, bool in_full)
{
    struct head head = read_head(insn->bytes);
    const uint8_t *modrm = insn->bytes + head.length;
    unsigned number =
        atomic_load_explicit(&variants_of(head)[variant_of(*modrm)], memory_order_acquire);
    if (number == NOT_LEARNT || number == NO_FORM)
        return number == NO_FORM ? FORM_NONE : FORM_UNKNOWN;
    const struct form *form = &forms[number];
    if (head.segment && !form->has_address)
        return FORM_NONE;

    unsigned reg = (*modrm >> 3 & 7) | (head.rex & REX_R) << 1;
    unsigned rm = (modrm[form->has_modrm - 1] & 7) | (head.rex & REX_B) << 3;
    struct address address = {NO_GPR, NO_GPR, .scale = 1};
    if (form->has_address)
        address = read_address(modrm, head.rex);
    __builtin_memcpy(insn, &form->example, offsetof(struct insn, pc));
    insn->length = head.length + form->has_modrm + address.sib_bytes + address.displacement_bytes +
                   form->immediate_bytes;
    use(insn, register_in(reg, form->reg_role, head.rex), form->reg_role);
    use(insn, register_in(rm, form->rm_role, head.rex), form->rm_role);
    insn->gprs |= (2U << (address.base + 1) | 2U << (address.index + 1)) >> 2;
    if (address.is_relative)
        note_relative(insn, head, reg);

    if (insn->target_register != NO_GPR)
        insn->target_register = (int8_t)rm;
    if (insn->flow != FLOW_ON)
        insn->target = insn_next(insn) + signed_at(modrm, form->immediate_bytes);
    if (in_full || insn_is_indirect(insn)) {
        struct operand place = {address.is_relative ? (int64_t)insn->address
                                                    : signed_at(modrm + 1 + address.sib_bytes,
                                                                address.displacement_bytes),
                                (int8_t)address.base, (int8_t)address.index, address.scale,
                                .segment = head.segment};
        set_operands(insn, form, &place);
        set_sum(insn, form, &place, reg, rm);
    }
    return FORM_DECODED;
}

static bool may_have_form(unsigned opcode)
{
    for (size_t i = 0; i < COUNT_OF(formless); i++)
        if (opcode >= formless[i].first && opcode <= formless[i].last)
            return false;
    return true;
}

static uint8_t take_role(struct insn *example, enum gpr gpr)
{
    unsigned bit = GPR_BIT(gpr);
    unsigned role = (example->gprs & bit ? IS_USED : 0) |
                    (example->gprs_written & bit ? IS_WRITTEN : 0) |
                    (example->byte_gprs & bit ? IS_BYTE : 0);
    example->gprs &= ~bit;
    example->gprs_written &= ~bit;
    return role;
}

/* Has Zydis decode an example whose fields name high registers, which no instruction implies. */
static bool decode_example(struct form *form, struct head head, unsigned modrm)
{
    uint8_t bytes[2 * INSN_MAX_BYTES] = {prefixes[head.prefix]};
    uint8_t *at = bytes + (head.prefix != 0);
    *at++ = REX | (head.rex & REX_W) | REX_R | REX_B;
    *at = ESCAPE;
    at += head.opcode >= ESCAPED;
    *at++ = head.opcode;
    form->reg = (int8_t)(R8 + (modrm >> 3 & 7));
    form->rm = form->reg == R15 ? R14 : R15;
    *at = (modrm >> 6 == MOD_REGISTER ? MOD_REGISTER << 6 : 0) | (modrm & 0x38) | (form->rm & 7);
    if (!insn_decode(&form->example, 0, bytes, INSN_MAX_BYTES))
        return false;

    form->has_modrm = form->example.has_modrm;
    form->has_address = form->has_modrm && modrm >> 6 != MOD_REGISTER;
    if (!form->has_modrm)
        form->rm = (int8_t)(R8 + (head.opcode & 7));
    at += form->has_modrm;
    form->immediate_bytes = bytes + form->example.length - at;
    *at = 1;
    return !form->immediate_bytes || insn_decode(&form->example, 0, bytes, INSN_MAX_BYTES);
}

static bool describe(struct form *form, struct head head, unsigned modrm)
{
    struct insn *example = &form->example;
    if (!may_have_form(head.opcode) || !decode_example(form, head, modrm) ||
        example->flow >= FLOW_SYSCALL || example->ends_block || example->pattern != PATTERN_PLAIN)
        return false;
    form->reg_role = form->has_modrm ? take_role(example, form->reg) : 0;
    if (example->flow != FLOW_RETURN) /* whose translation uses r11 */
        form->rm_role = take_role(example, form->rm);
    if (form->has_address)
        form->rm_role = 0;
    return true;
}

/* Threads may learn one form at the same time, which wastes a place and does no other harm. */
void form_learn(const struct insn *insn)
{
    struct head head = read_head(insn->bytes);
    unsigned modrm = insn->bytes[head.length];
    struct form form = {0};
    unsigned number = NO_FORM;
    if (describe(&form, head, modrm) && (number = ++form_count) < MOST_FORMS)
        forms[number] = form;
    for (unsigned variant = 0; variant < VARIANTS; variant++)
        if (variant == variant_of(modrm) || (number != NO_FORM && !form.has_modrm))
            variants_of(head)[variant] = number < MOST_FORMS ? number : NO_FORM;
}
