"""A live 3D scene -> tensor -> your own compute shader -> the screen. No pixel visits the CPU."""

import click

import texbridge as tb
from common.command import run, window_options
from common.scene import Scene
from common.window import Window

HINTS = "up/down: scale    left/right: bias    L: LUT    S: split    space: pause    Q: quit"
LOOKS = {
    "warm": tb.Lut.from_function(lambda rgb: rgb ** (0.75, 0.95, 1.25)),
    "cool": tb.Lut.from_function(lambda rgb: rgb ** (1.3, 1.0, 0.75)),
    "sepia": tb.Lut.from_function(lambda rgb: rgb.mean(1, keepdims=True) ** (0.7, 0.9, 1.3)),
    "swapped": tb.Lut.from_function(lambda rgb: rgb[:, ::-1]),
}

# A tensor is a plain array of floats: here (1, height, width, 3), top row first.
COMIC = """
#version 430
layout(local_size_x = 16, local_size_y = 16) in;
layout(std430, binding = 0) readonly buffer Source { float source[]; };
layout(std430, binding = 1) writeonly buffer Result { float result[]; };
uniform ivec2 size;

vec3 colourAt(ivec2 p) {
    p = clamp(p, ivec2(0), size - 1);
    int i = 3 * (p.y * size.x + p.x);
    return vec3(source[i], source[i + 1], source[i + 2]);
}

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(p, size))) return;
    vec3 colour = colourAt(p);
    float edge = distance(colourAt(p + ivec2(1, 1)), colourAt(p - ivec2(1, 1)))
               + distance(colourAt(p + ivec2(1, -1)), colourAt(p - ivec2(1, -1)));
    float dots = 0.5 + 0.25 * (cos(0.7 * (p.x + p.y)) + cos(0.7 * (p.x - p.y)));
    float shade = smoothstep(0.0, 0.25, 1.9 * max(colour.r, max(colour.g, colour.b)) - 0.5 - dots);
    colour *= mix(0.6, 1.15, shade) * (1.0 - 0.92 * smoothstep(0.2, 0.42, edge));
    for (int c = 0; c < 3; c++) result[3 * (p.y * size.x + p.x) + c] = colour[c];
}
"""


@click.command(help=__doc__)
@window_options
def main(**options):
    with Window("texbridge live", (960, 540), hints=HINTS, **options) as window:
        scene = Scene(window.ctx, window.area[2:])
        comic = window.ctx.compute_shader(COMIC)
        luts = [*LOOKS, None]
        scale, bias, split = 1.0, 0.0, True

        for seconds in window.frames():
            keys = window.keys
            scale += (keys.count("up") - keys.count("down")) / 8
            bias += (keys.count("right") - keys.count("left")) / 16
            for _ in range(keys.count("l")):
                luts.append(luts.pop(0))
            split ^= keys.count("s") % 2
            window.paused ^= keys.count(" ") % 2

            left, bottom, width, height = window.area
            scene.resize((width, height))
            scene.render(seconds, angle=0.1 * seconds)

            # Tensors come from a pool, so new ones in each frame allocate nothing.
            x = tb.to_tensor(scene.colour, channels=3)
            y = tb.Tensor.empty(x.shape)
            with x.bind(0, readonly=True), y.bind(1):
                comic["size"] = width, height
                comic.run((width + 15) // 16, (height + 15) // 16)
            lut = LOOKS.get(luts[0])
            tb.to_screen(y, viewport=window.area, scale=scale, bias=bias, lut=lut)

            if split:
                half = width // 2
                before = tb.to_tensor(scene.colour, roi=tb.Roi(0, 0, half, height))
                tb.to_screen(before, viewport=(left, bottom, half, height))
                window.label("The rendered texture", window.panel(0, 2))
                window.label("Tensor > your compute shader > scale, bias, LUT", window.panel(1, 2))
            window.status = (
                f"{tuple(y.shape)} {y.dtype}    scale {scale:g}    bias {bias:g}    "
                f"LUT {luts[0] or 'off'}" + "    split" * split + "    paused" * window.paused
            )


if __name__ == "__main__":
    run(main)
