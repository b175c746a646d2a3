// The same size, the nearest pixel, and filters of 2×2 or 4×4 taps.
layout(local_size_x = GROUP_WIDTH, local_size_y = GROUP_HEIGHT) in;

#include "lib/start.glsl"
#include "lib/sample_direct.glsl"
#include "lib/main.glsl"

void main() {
    convertRun();
}
