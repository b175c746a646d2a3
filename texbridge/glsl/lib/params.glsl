// What may change on every frame without a new plan. The twin of engine/params.py.
uniform int unscaled;  // Arithmetic would flush tiny floats and lose the sign of zero.
uniform vec3 background;
uniform vec4 backdrop;  // What a picture shows where nothing is drawn.
uniform float opacity;
uniform float feather;
uniform int firstLayer;  // The source's batch item that output item 0 is made from.

// For item_masks.glsl.
uniform ivec2 maskSize;
uniform ivec2 maskItems;  // The mask of item 0, and the step to the next item's.
// For masks that span the whole frame: where the output's corner lies in them, and its steps.
// The steps are 0 for masks that lie on their items.
uniform vec4 maskFrame;

// A pixel becomes (pixel - subtrahend) * scale + bias. A mean goes first: it may dwarf the result.
#if VALUE_TABLE
// The table has a record of ten texels for each item and each group of four channels. After these
// four come the baseline of wide_reads.glsl, or the numbers of exact_sink.glsl.
layout(binding = VALUE_UNIT) uniform usamplerBuffer valueTable;
uniform ivec2 valueSteps;  // The texels to the next item's record, and to the next group's.

int record;
vec4 subtrahend, scale, bias, pad;

vec4 recordedFloats(int texel) {
    return uintBitsToFloat(texelFetch(valueTable, record + texel));
}

void selectValues(int item, int group) {
    record = item * valueSteps.x + group * valueSteps.y;
    subtrahend = recordedFloats(0);
    scale = recordedFloats(1);
    bias = recordedFloats(2);
    pad = recordedFloats(3);
}
#else
uniform vec4 subtrahend;
uniform vec4 scale;
uniform vec4 bias;
uniform vec4 pad;

void selectValues(int item, int group) {}
#endif
