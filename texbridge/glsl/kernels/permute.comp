// Packs strided elements of BYTES bytes in row-major order: a transpose, or a CUDA tensor's slice.
#include "lib/texel_buffers.glsl"

// There are RANK axes, innermost first. Strides count elements, and may be zero or negative.
uniform uvec4 innerSizes, outerSizes;
uniform ivec4 innerStrides, outerStrides;
uniform uint start;  // The index of the first element in the source.

const uint SLOTS = 16 / BYTES;

uint sizeOf(int axis) {
    return (axis < 4 ? innerSizes : outerSizes)[axis & 3];
}

uint strideOf(int axis) {
    return uint((axis < 4 ? innerStrides : outerStrides)[axis & 3]);
}

void main() {
    // Dividing is slow, so find the first element's position once, and count on from there.
    uint position[RANK];
    uint rest = (firstTexel + invocation()) * SLOTS, index = start;
    for (int axis = 0; axis < RANK; axis++) {
        uint outer = axis == RANK - 1 ? 0u : rest / sizeOf(axis);
        position[axis] = rest - outer * sizeOf(axis);
        index += position[axis] * strideOf(axis);
        rest = outer;
    }
    uvec4 result = uvec4(0u);
    for (uint slot = 0u; slot < SLOTS; slot++) {
        uvec4 texel = texelFetch(source, int(index / SLOTS));
        result |= placed(element(texel, index % SLOTS, BYTES), slot, BYTES);
        bool carry = true;
        for (int axis = 0; axis < RANK; axis++) {
            uint next = position[axis] + uint(carry);
            carry = next == sizeOf(axis);
            next = carry ? 0u : next;
            index += (next - position[axis]) * strideOf(axis);
            position[axis] = next;
        }
    }
    store(invocation(), result);
}
