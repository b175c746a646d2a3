"""Observations for reinforcement learning: colour, depth and IDs from many cameras in one batch."""

import math

import click

import texbridge as tb
from common import command
from common.scene import FAR, NEAR, Scene
from common.window import Window

WIDTH, HEIGHT, SHOWN, GAP = 160, 120, 6, 4
DISTANCE = tb.Transform(depth=tb.Depth(NEAR, FAR), scale=1 / FAR)
ROWS = {
    "Colour": {"channels": 3},
    "Depth": {"from_channel": 3, "lut": tb.Colormap("magma", range=(1, 0.15))},
    "IDs": {
        "from_channel": 4,
        "lut": tb.Palette(
            ["#1d2433", "#46506b", "white", "tomato", "orange", "gold", "#3c6", "#39f", "#a6f"]
        ),
    },
}


@click.command(help=__doc__)
@click.option("--cameras", type=click.IntRange(1, 4096), default=12, show_default=True)
@click.option("--dtype", type=click.Choice(["uint8", "float32"]), default="uint8")
@click.option("--save", type=command.PATH, help="Save the last batch as this .npy file.")
@command.window_options
def main(cameras, dtype, save, **options):
    command.check_output(save, options["overwrite"])
    size = SHOWN * (WIDTH + GAP) - GAP, len(ROWS) * (HEIGHT + GAP) - GAP
    with Window(
        "texbridge observations", size, hints="N: next cameras    Q: quit", **options
    ) as window:
        scene = Scene(window.ctx, (WIDTH, HEIGHT))
        batch = tb.Tensor.empty((cameras, 5, HEIGHT, WIDTH), dtype, layout="NCHW")
        first = 0

        for seconds in window.frames():
            for camera in range(cameras):
                scene.render(seconds, angle=math.tau * camera / cameras)
                # Each attachment goes straight into its own channels of this camera's item.
                into = {"out": batch, "batch": camera}
                tb.to_tensor(scene.framebuffer, attachment=0, channels=3, to_channel=0, **into)
                tb.to_tensor(scene.framebuffer, DISTANCE, to_channel=3, **into)
                tb.to_tensor(scene.framebuffer, attachment=1, to_channel=4, **into)

            observations = batch.numpy()  # The step's only readback. Hand it to your policy.
            balls = (observations[:, 4] >= 2).mean()

            first = (first + SHOWN * window.keys.count("n")) % cameras
            for row, (name, style) in enumerate(ROWS.items()):
                for column in range(min(SHOWN, cameras)):
                    panel = window.panel(column, SHOWN, row, len(ROWS), GAP)
                    tb.to_screen(batch, batch=(first + column) % cameras, viewport=panel, **style)
                window.label(name, window.panel(0, SHOWN, row, len(ROWS), GAP))
            window.status = (
                f"{observations.shape} {observations.dtype}, read back once    "
                f"from camera {first}    balls fill {balls:.0%} of the view"
            )
    if save:
        command.save(observations, save)


if __name__ == "__main__":
    command.run(main)
