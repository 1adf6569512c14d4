// Runs the instructions that `ptx.py` has assembled, one warp at a time, and watches their memory.
//
// Lanes may take different branches. Those at the earliest instruction go first, and wait for the
// rest at a shuffle, a vote or a barrier. Only a barrier orders their accesses to memory.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

using u8 = uint8_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i64 = int64_t;
constexpr int LANES = 32, REGION_SHIFT = 40;
constexpr u32 ALL = ~0u;

// clang-format off
enum Op { MOV, CVT, CVT_RMI, ADD, SUB, MUL, MAD, FMA, DIV, RCP, SQRT, NEG, ABS, MIN, MAX, AND, OR, XOR, NOT,
          SHL, SHR, BREV, CLZ, BFI, PRMT, SELP, SETP, LD, ST, ATOM, BRA, RET, SHFL_IDX, SHFL_BFLY, VOTE, ANY, BAR };
enum Region { NOWHERE, PARAM, LOCAL, SHARED };  // and then the arrays in global memory
enum Register { THREAD, BLOCK };
enum Count { INSTRUCTIONS, SHUFFLES, LOCAL_ACCESSES, COUNTS };
// clang-format on

struct Type {
    i64 kind, bits;  // 'f', 's' or 'u'
};
struct Instruction {
    i64 op, counted;
    Type result, operand;
    i64 guard, unless;  // a predicate's register or -1, and whether it is negated
    i64 d, a, b, c, e;  // registers
    i64 number;         // an address's offset, a branch's target or a comparison's relations
};
struct Memory {
    u8* bytes;
    u64 size;
};
// The lanes that have used a byte since the last barrier.
struct Users {
    u32 epoch, readers, writers;
};

static u64 extended(u64 x, Type type) {
    u64 top = 1ull << (type.bits - 1), sign = type.kind == 's' ? top : 0;
    return ((x & (2 * top - 1)) ^ sign) - sign;
}
static float real(u64 x) { return std::bit_cast<float>(u32(x)); }
static u64 bits(float x) { return x == x ? std::bit_cast<u32>(x) : 0x7fffffff; }
// As `ptx.py` numbers them: less, equal, greater or unordered.
template <class T>
static int relation(T a, T b) {
    return a < b ? 1 : a == b ? 2 : a > b ? 4 : 8;
}
static float smaller(float a, float b) {
    return a == b && std::signbit(a) ? a : a == b ? b : std::fmin(a, b);
}

struct Warp {
    u64 (*registers)[LANES];
    const Memory* memory;
    std::vector<std::vector<Users>> users;
    std::vector<u8> stacks;
    u32 epoch = 1;

    // Where a lane's access lies, once it is known to be in bounds and to race with no other.
    [[gnu::always_inline]] u8* access(u64 address, u64 size, int lane, u32 active,
                                      const u64* written) {
        u64 region = address >> REGION_SHIFT, at = address - (region << REGION_SHIFT);
        if (region >= users.size() || at + size > memory[region].size)
            throw "an access is out of bounds";
        if (at % size) throw "an access is misaligned";
        if (region == LOCAL) return &stacks[lane * memory[LOCAL].size + at];
        u8* bytes = memory[region].bytes + at;
        u32 me = 1u << lane;
        for (u64 k = 0; region != PARAM && k < size; k++) {
            Users& by = users[region][at + k];
            if (by.epoch != epoch) by = {epoch, 0, 0};
            if (!written) {
                if (by.writers && !(by.writers & me))
                    throw "a race: a lane reads what another wrote";
                by.readers |= me;
                continue;
            }
            // Lanes may all write one value, and then all write another.
            if (bytes[k] != u8(*written >> 8 * k)) {
                if (by.readers & ~me) throw "a race: a lane changes what another read";
                if (by.writers & ~me && (by.writers & ~active || active & (me - 1) & by.writers))
                    throw "a race: two lanes write different values";
                by.writers = 0;
            }
            by.writers |= me;
        }
        return bytes;
    }

    template <class T>
    void transfer(const Instruction i, u32 active) {
        for (u32 left = active; left; left &= left - 1) {
            int j = std::countr_zero(left);
            const u64* written = i.op == ST ? &registers[i.b][j] : nullptr;
            T* place = (T*)access(registers[i.a][j] + i.number, sizeof(T), j, active, written);
            if (written)
                *place = T(*written);
            else
                registers[i.d][j] = extended(*place, i.result);
        }
    }

    // It counts as a read, so it races with a plain write but not with its like.
    void add_atomically(const Instruction i, u32 active) {
        for (u32 left = active; left; left &= left - 1) {
            int j = std::countr_zero(left);
            u32* place = (u32*)access(registers[i.a][j] + i.number, 4, j, active, nullptr);
            registers[i.d][j] = std::exchange(*place, *place + registers[i.b][j]);
        }
    }

    [[gnu::flatten]] void execute(const Instruction i, u32 active) {
        u64 *d = registers[i.d], *a = registers[i.a], *b = registers[i.b], *c = registers[i.c];
        auto each = [&](auto f) {
            u64 results[LANES];
            for (int j = 0; j < LANES; j++) results[j] = extended(f(j), i.result);
            if (active == ALL) return void(std::memcpy(d, results, sizeof results));
            for (int j = 0; j < LANES; j++) d[j] = active >> j & 1 ? results[j] : d[j];
        };
        auto whole = [&](auto f) {
            each([&](int j) -> u64 {
                return f(extended(a[j], i.operand), extended(b[j], i.operand));
            });
        };
        auto number = [&](auto f) {
            if (i.operand.kind == 'f')
                each([&](int j) { return bits(f(real(a[j]), real(b[j]))); });
            else if (i.operand.kind == 's')
                whole([&](i64 x, i64 y) { return f(x, y); });
            else
                whole(f);
        };
        bool floats = i.operand.kind == 'f';
        auto in_floats = [&](auto f) {
            each([&](int j) { return bits(f(real(a[j]), real(b[j]))); });
        };
        // clang-format off
        switch (i.op) {
            case MOV: return each([&](int j) { return a[j]; });
            case CVT: return whole([&](i64 x, u64) { return i.result.kind == 'f' ? bits(float(x)) : x; });
            case CVT_RMI: return in_floats([](float x, float) { return std::floor(x); });
            case ADD: return number([](auto x, auto y) { return x + y; });
            case SUB: return number([](auto x, auto y) { return x - y; });
            case MUL: return number([](auto x, auto y) { return x * y; });
            case MAD: return each([&](int j) { return a[j] * b[j] + c[j]; });
            case NEG: return number([](auto x, auto) { return -x; });
            case DIV: return in_floats([](float x, float y) { return x / y; });
            case FMA: return each([&](int j) { return bits(std::fma(real(a[j]), real(b[j]), real(c[j]))); });
            case RCP: return in_floats([](float x, float) { return 1 / x; });
            case SQRT: return in_floats([](float x, float) { return std::sqrt(x); });
            case ABS: return in_floats([](float x, float) { return std::fabs(x); });
            case MIN: return floats ? in_floats(smaller) : number([](auto x, auto y) { return std::min(x, y); });
            case MAX: return floats ? in_floats([](float x, float y) { return -smaller(-x, -y); })
                                    : number([](auto x, auto y) { return std::max(x, y); });
            case AND: return whole([](u64 x, u64 y) { return x & y; });
            case OR: return whole([](u64 x, u64 y) { return x | y; });
            case XOR: return whole([](u64 x, u64 y) { return x ^ y; });
            case NOT: return whole([](u64 x, u64) { return ~x; });
            case SHL: return whole([](u64 x, u32 by) { return by < 64 ? x << by : 0; });
            case SHR: return whole([&](u64 x, u32 by) -> u64 {
                return i.operand.kind == 's' ? i64(x) >> std::min(by, 63u) : by < 64 ? x >> by : 0; });
            case BREV: return whole([](u32 x, u64) {
                u32 reversed = 0;
                for (int k = 0; k < 32; k++) reversed |= (x >> k & 1) << (31 - k);
                return reversed; });
            case CLZ: return whole([&](u32 x, u64) { return x || !i.number ? std::countl_zero(x) : -1; });
            case BFI: return each([&](int j) {
                u64 field = ((1ull << registers[i.e][j]) - 1) << c[j];
                return (a[j] << c[j] & field) | (b[j] & ~field); });
            case PRMT: return each([&](int j) {
                u64 bytes = b[j] << 32 | u32(a[j]), picked = 0;
                for (int k = 0; k < 4; k++) {
                    u32 choice = c[j] >> 4 * k;
                    int8_t byte = bytes >> 8 * (choice & 7);
                    picked |= u64(u8(choice & 8 ? byte >> 7 : byte)) << 8 * k;
                }
                return picked; });
            case SELP: return each([&](int j) { return c[j] ? a[j] : b[j]; });
            case SETP: return whole([&](u64 x, u64 y) {
                int found = floats ? relation(real(x), real(y))
                            : i.operand.kind == 's' ? relation(i64(x), i64(y)) : relation(x, y);
                return (found & i.number) != 0; });
            case LD: case ST:
                return i.result.bits == 32 ? transfer<u32>(i, active) : i.result.bits == 64 ? transfer<u64>(i, active)
                     : i.result.bits == 16 ? transfer<uint16_t>(i, active) : transfer<u8>(i, active);
            case ATOM: return add_atomically(i, active);
            case SHFL_IDX: return each([&](int j) {
                u64 segment = c[j] >> 8;  // the bits of a lane's number that it keeps
                return a[((j & segment) | (b[j] & ~segment)) % LANES]; });
            case SHFL_BFLY: return each([&](int j) { return a[(j ^ b[j]) % LANES]; });
            case VOTE: case ANY: {
                u32 votes = 0;
                for (int j = 0; j < LANES; j++) votes |= u32(a[j]) << j;
                return each([&](int) { return i.op == ANY ? votes != 0 : votes; }); }
            case BAR: epoch += active != 0;
        }
        // clang-format on
    }

    void run(const Instruction* program, i64& at, u64 (*counts)[COUNTS]) {
        i64 next[LANES] = {};
        for (u32 alive = ALL, waiting = 0; alive;) {
            at = INT64_MAX;
            u32 together = 0;
            for (int j = 0; j < LANES; j++)
                if ((alive & ~waiting) >> j & 1) at = std::min(at, next[j]);
            if (at == INT64_MAX) throw "the lanes wait for each other in different places";
            for (int j = 0; j < LANES; j++) together |= u32(alive >> j & 1 && next[j] == at) << j;
            // Lanes that are all together stay so until a branch.
            u32 jumping = 0;
            for (bool straight = true; straight; at++) {
                const Instruction& i = program[at];
                if (i.op >= SHFL_IDX && together != ALL) {
                    waiting |= together;
                    break;
                }
                u32 active = together;
                for (int j = 0; i.guard >= 0 && j < LANES; j++)
                    active &= ~(u32(i64(registers[i.guard][j]) == i.unless) << j);
                bool local =
                    (i.op == LD || i.op == ST) && active &&
                    (registers[i.a][std::countr_zero(active)] + i.number) >> REGION_SHIFT == LOCAL;
                counts[at][INSTRUCTIONS] += i.counted,
                    counts[at][LOCAL_ACCESSES] += i.counted && local;
                counts[at][SHUFFLES] += i.op == SHFL_IDX || i.op == SHFL_BFLY;
                waiting &= ~together, straight = together == ALL && i.op != BRA && i.op != RET;
                if (i.op == BRA)
                    jumping = active;
                else if (i.op == RET)
                    alive &= ~active;
                else
                    execute(i, active);
            }
            for (int j = 0; j < LANES; j++)
                if (together >> j & 1) next[j] = jumping >> j & 1 ? program[at - 1].number : at;
        }
    }
};

// Gives what went wrong, with the instruction in `at`, or else null.
extern "C" const char* launch(const Instruction* program, u64 (*registers)[LANES],
                              const Memory* memory, u64 regions, u64 blocks, i64* at,
                              u64 (*counts)[COUNTS]) {
    Warp warp{registers, memory};
    for (u64 k = 0; k < regions; k++) warp.users.emplace_back(memory[k].size);
    try {
        // From the last, since the first to run takes all the work, and block 0 has no offsets.
        for (u64 block = blocks; block--; warp.epoch++) {
            for (int j = 0; j < LANES; j++) registers[THREAD][j] = j, registers[BLOCK][j] = block;
            // Whatever is read before it is set is NaN.
            warp.stacks.assign(LANES * memory[LOCAL].size, 0xff);
            std::memset(memory[SHARED].bytes, 0xff, memory[SHARED].size);
            warp.run(program, *at, counts);
        }
    } catch (const char* fault) {
        return fault;
    }
    return nullptr;
}
