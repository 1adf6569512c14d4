// What the code on a GPU and the handler that launches it agree on.
//
// There is a build of `cuda.cu` for each of two size classes. Its blocks are one warp each, and
// take fights from a counter until none is left.
#pragma once
#include "layout.h"

constexpr u32 BLOCK_THREADS = 32;
// The most that each creature of a fight in the small class may have.
constexpr u32 SMALL_SPHERES = 16, SMALL_NEURONS = 128;
// Global memory for each block. It is not initialised, and is aligned to 256 bytes.
constexpr u64 BLOCK_SCRATCH_BYTES = 160 << 10;

// Whether the padded sizes leave room for a fight of the large class.
VIEW bool may_be_large(const Batch& batch) {
    return batch.spheres > SMALL_SPHERES || batch.neurons > SMALL_NEURONS;
}
