// The fight for a CPU, at the width LANES. Each width is a build of this file.
#include "layout.h"

namespace {
#include "fight.h"
}

#define JOIN(a, b) a##b
#define NAMED(prefix, lanes) JOIN(prefix, lanes)

// It gives up once `*cancelled` is `ticket`.
void NAMED(advance_in_, LANES)(const Batch& batch, u64 index, const u32* cancelled, u32 ticket) {
    advance(batch, index, nullptr,
            [=] { return __atomic_load_n(cancelled, __ATOMIC_RELAXED) == ticket; });
}
