// The kernel without XLA, for emulators and sanitizers. For each call it reads the padded sizes,
// the roster and the packed arrays, and writes the widths that it used and `Data`. Each array gets
// memory of its own, no larger than it must be.
#include <stdio.h>
#include <stdlib.h>

#include "layout.h"
namespace {
#include "batch.h"
}

// Only some widths need be linked in. A fight takes the narrowest that holds it.
using Advance = void(const Batch&, u64, const u32*, u32);
[[gnu::weak]] Advance advance_in_8, advance_in_16, advance_in_24, advance_in_32;
static Advance* const widths[] = {advance_in_8, advance_in_16, advance_in_24, advance_in_32};
static Batch batch;
static u32 used, never_cancelled;

static void advance_all() {
    for (u64 index = 0; index < batch.fights; index++) {
        u32 k = 0;
        while (k < 3 && (!widths[k] || size_of(batch, index) > 8 * (k + 1))) k++;
        used |= u32(size_of(batch, index) > 0) << k;
        widths[k](batch, index, &never_cancelled, 1);
    }
}

static void* read_array(u64 bytes) {
    u8 padding[3];
    void* array = malloc(bytes);
    if (fread(array, 1, bytes, stdin) + fread(padding, 1, -bytes % 4, stdin) < bytes) exit(1);
    return array;
}

static void serve(const u64 (&sizes)[5]) {
    batch = {{}, nullptr, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4] != 0, false};
    batch.roster = (const u32*)read_array(2 * batch.fights * sizeof(u32));
    for (int k = 0; k < ARRAY_COUNT; k++) {
        u64 bytes = array_bytes(batch, k);
        batch.arrays[k] = batch.fresh && k >= FIRST_DATA ? malloc(bytes) : read_array(bytes);
    }
    advance_all();
    fwrite(&used, sizeof used, 1, stdout);
    for (int k = FIRST_DATA; k < ARRAY_COUNT; k++) {
        fwrite(batch.arrays[k], 1, array_bytes(batch, k), stdout);
        fwrite("\0\0\0", 1, -array_bytes(batch, k) % 4, stdout);
    }
    fflush(stdout);
    for (void* array : batch.arrays) free(array);
    free((void*)batch.roster);
}

int main() {
    for (u64 sizes[5]; fread(sizes, sizeof sizes, 1, stdin) == 1;) serve(sizes);
}
