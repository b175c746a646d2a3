// What may change on every frame without a new plan. The twin of engine/params.py.
uniform Pixel subtrahend;  // A mean is subtracted first, as it may dwarf the result.
uniform Pixel scale;
uniform Pixel bias;
uniform int unscaled;  // Arithmetic would flush tiny floats and lose the sign of zero.
uniform Pixel pad;
uniform vec3 background;
uniform float opacity;
uniform float feather;
uniform int firstLayer;  // The source's batch item that output item 0 is made from.
