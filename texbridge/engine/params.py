"""What may change on every frame without a new plan. The twin of glsl/lib/params.glsl."""

from typing import NamedTuple

Four = tuple[float, ...]

ZEROS, ONES = (0.0,) * 4, (1.0,) * 4


class Params(NamedTuple):
    """A pixel becomes `(pixel - subtrahend) * scale + bias`, unless it is `unscaled`."""

    subtrahend: Four = ZEROS
    scale: Four = ONES
    bias: Four = ZEROS
    unscaled: bool = True
    pad: Four = ZEROS
    background: tuple[float, ...] = (0.0,) * 3
    opacity: float = 1.0
    feather: float = 0.0
    first_layer: int = 0


UNIFORM_NAMES = (*Params._fields[:-1], "firstLayer")
