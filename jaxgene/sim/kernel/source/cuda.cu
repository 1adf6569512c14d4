// The fight for an NVIDIA GPU. Each size class, LANES, is a build of this file.
#include "fight.h"
#include "launch.h"

// Resident warps to aim for on each multiprocessor. With more, registers spill. Only the cards of
// data centres have the shared memory for more than eight.
constexpr bool ROOMY = __CUDA_ARCH__ == 800 || (__CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200);
constexpr int WARPS = SIDES_A_THREAD == 1 && ROOMY ? 16 : 8;

// A fight that names a creature that there is not counts as small, and is refused there.
FN bool is_large(const Batch& batch, u64 fight) {
    if (!may_be_large(batch) || !size_of(batch, fight)) return false;
    auto neurons = [&](int side) {
        return row::Brain(batch, creature_row(batch, 2 * fight + side)).size;
    };
    return size_of(batch, fight) > SMALL_SPHERES || maximum(neurons(0), neurons(1)) > SMALL_NEURONS;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, WARPS)
    advance_fights(const Batch batch, u32* next, u8* scratch) {
    while (true) {
        u32 fight = __shfl_sync(~0u, threadIdx.x ? 0u : atomicAdd(next, 1u), 0);
        if (fight >= batch.fights) return;
        if (is_large(batch, fight) == (LANES > SMALL_SPHERES))
            advance(batch, fight, scratch + blockIdx.x * BLOCK_SCRATCH_BYTES, [] { return false; });
    }
}
