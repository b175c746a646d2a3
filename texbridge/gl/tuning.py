"""The one place that says what a software renderer needs and a GPU does not."""

from dataclasses import dataclass

_SOFTWARE_RENDERERS = ("llvmpipe", "softpipe", "swiftshader", "basic render")


@dataclass(frozen=True, eq=False)
class Tuning:
    """How work is shaped for a kind of renderer. Instances compare by identity, which is cheap."""

    software: bool


GPU = Tuning(software=False)
SOFTWARE = Tuning(software=True)


def for_renderer(renderer: str) -> Tuning:
    return SOFTWARE if any(name in renderer.lower() for name in _SOFTWARE_RENDERERS) else GPU
