// The kernel without XLA, for emulators and sanitizers. It reads the sizes of the three arrays and
// the input, and writes the reports and the frames. Arrays are no larger than they must be.
#include <stdio.h>
#include <stdlib.h>

#ifdef EMULATED_WARP
#include "warp.h"
#endif
#include "fight.h"

static Batch batch;

static void fight_all() {
    for (u32 index = 0; index < fight_count(batch); index++)
        run_fight(batch, index, [] { return false; });
}

int main() {
    u64 sizes[3];
    if (fread(sizes, sizeof sizes, 1, stdin) != 1) return 1;
    u32* input = (u32*)malloc(sizes[0] * sizeof(u32));
    if (fread(input, sizeof(u32), sizes[0], stdin) != sizes[0]) return 1;
    batch = {input,
             (Report*)calloc(sizes[1], sizeof(Report)),
             (float*)calloc(sizes[2], sizeof(float)),
             sizes[0],
             sizes[1],
             sizes[2]};
#ifdef EMULATED_WARP
    run_as_warp(fight_all);
#else
    fight_all();
#endif
    fwrite(batch.reports, sizeof(Report), batch.report_rows, stdout);
    fwrite(batch.frames, sizeof(float), batch.frame_words, stdout);
}
