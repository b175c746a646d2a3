// Tensor.roll: rotates each row of units, which are BYTES wide, towards its end.
#include "lib/texel_buffers.glsl"

uniform uint rowLength;
uniform uint shift;  // It is less than rowLength.

const uint SLOTS = 16 / BYTES;

void main() {
    uint first = (firstTexel + invocation()) * SLOTS;
    uint column = first % rowLength, rowStart = first - column;
    uvec4 result = uvec4(0u);
    for (uint slot = 0u; slot < SLOTS; slot++) {
        uint index = rowStart + column - shift + (column < shift ? rowLength : 0u);
        uvec4 texel = texelFetch(source, int(index / SLOTS));
        result |= placed(element(texel, index % SLOTS, BYTES), slot, BYTES);
        bool endsRow = ++column == rowLength;
        rowStart += endsRow ? rowLength : 0u;
        column = endsRow ? 0u : column;
    }
    store(invocation(), result);
}
