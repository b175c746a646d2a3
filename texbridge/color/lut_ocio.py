"""OpenColorIO's processors and files: as a shaper and a table where that is exact, or a chain."""

import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from texbridge import checks
from texbridge.color.chain import FUNCTION_NAME, Chain, Table
from texbridge.color.tables import MAX_SHAPER, MAX_SIDE
from texbridge.errors import BadTypeError, BadValueError, MissingPackageError
from texbridge.files import reading

SUFFIXES = (".3dl", ".clf", ".csp", ".ctf", ".spi1d", ".spi3d")


def read(path: Path, interpolation: str) -> dict[str, Any]:
    """Return the fields of the Lut that gives the file's colours."""
    with reading(path):
        pass  # A missing or unreadable file gets the same error as in the other formats.
    try:
        import PyOpenColorIO as ocio
    except ImportError:
        raise MissingPackageError(
            f"Reading {path} needs OpenColorIO: pip install opencolorio. "
            "A .cube or a LUT picture needs nothing more."
        ) from None
    method = ocio.INTERP_LINEAR if interpolation == "trilinear" else ocio.INTERP_BEST
    try:
        ocio.ClearAllCaches()  # It remembers files by path, even after they change.
        file = ocio.FileTransform(str(path.absolute()), interpolation=method)
        processor = ocio.Config.CreateRaw().getProcessor(file)
    except (ocio.Exception, ocio.ExceptionMissingFile, UnicodeError) as error:
        raise BadValueError(
            f"{path} is not a valid {path.suffix} file; export it again. {_quote(error)}"
        ) from None
    return describe(processor)


def describe(processor: Any) -> dict[str, Any]:
    """Return the fields of the Lut that does what a processor does."""
    if not isinstance(processor, checks.loaded("PyOpenColorIO", "Processor")):
        raise BadTypeError(
            f"Lut.from_ocio: got {type(processor).__name__}; expected the Processor that an "
            "OpenColorIO config's getProcessor() returns. For a file, use Lut.load."
        )
    import PyOpenColorIO as ocio

    try:
        steps = list(processor.createGroupTransform())
        return _as_tables(ocio, steps) or {"chain": _as_chain(ocio, processor)}
    except ocio.Exception as error:
        raise BadValueError(
            f"This transform cannot run on a GPU; apply it with OpenColorIO. {_quote(error)}"
        ) from None


def _quote(error: Exception) -> str:
    return "OpenColorIO says: " + " ".join(str(error).split())[:600]


def _as_chain(ocio: Any, processor: Any) -> Chain:
    shader = ocio.GpuShaderDesc.CreateShaderDesc(ocio.GPU_LANGUAGE_GLSL_4_0, FUNCTION_NAME)
    shader.setAllowTexture1D(False)
    # The default optimisation resamples neighbouring tables into one, which loses precision.
    flags = ocio.OPTIMIZATION_LOSSLESS.value | ocio.OPTIMIZATION_NO_DYNAMIC_PROPERTIES.value
    processor.getOptimizedGPUProcessor(ocio.OptimizationFlags(flags)).extractGpuShaderInfo(shader)

    def table(texture: Any, *shape: int) -> Table:
        values = np.array(texture.getValues(), np.float32).reshape(*shape, -1)
        return Table(texture.samplerName, texture.interpolation != ocio.INTERP_NEAREST, values)

    tables = [table(each, 1, each.height, each.width) for each in shader.getTextures()]
    tables += [table(each, *[each.edgeLen] * 3) for each in shader.get3DTextures()]
    return Chain(re.sub(r"//.*", "", shader.getShaderText()), tuple(tables))


def _as_tables(ocio: Any, steps: list[Any]) -> dict[str, Any] | None:
    """Return a shaper, a table or both, if they hold the steps for every input.

    They hold a 1D table and a 3D table, in that order, with scalings before each and a matrix
    after.
    """
    fields: dict[str, Any] = {}
    last = None
    slope, offset = np.ones(3), np.zeros(3)  # of the scalings since the last table
    clamped = np.array([[-np.inf], [np.inf]])  # what those scalings clamp their results to
    for step in steps:
        if step.getDirection() != ocio.TRANSFORM_DIR_FORWARD:
            return None
        if scaling := _scaling(ocio, step):
            gain, shift, limits = scaling
            slope, offset = slope * gain, offset * gain + shift
            clamped = np.clip(clamped * gain + shift, *limits)
            continue
        if last == "table" and isinstance(step, ocio.MatrixTransform) and np.isinf(clamped).all():
            # Interpolation is linear, so a matrix after the table may go into its entries.
            matrix = np.reshape(step.getMatrix(), (4, 4))[:3]
            mixed = (fields["table"] * slope + offset) @ matrix[:, :3].T
            fields["table"] = mixed + matrix[:, 3] + step.getOffset()[:3]
            slope, offset = np.ones(3), np.zeros(3)
            continue
        # A table clamps its inputs to 0..1, so a wider clamp before it changes nothing.
        if last == "table" or (clamped[0] > 0).any() or (clamped[1] < 1).any():
            return None
        domain = np.array([-offset, 1 - offset]) / slope
        if last is None and _is_plain_curve(ocio, step):
            last = "shaper"
            fields.update(shaper=step.getData().reshape(-1, 3), shaper_domain=domain)
        elif isinstance(step, ocio.Lut3DTransform) and step.getGridSize() <= MAX_SIDE:
            last = "table"
            is_tetrahedral = step.getInterpolation() in (ocio.INTERP_BEST, ocio.INTERP_TETRAHEDRAL)
            fields.update(
                table=step.getData().reshape(*[step.getGridSize()] * 3, 3),
                domain=domain,
                interpolation="tetrahedral" if is_tetrahedral else "trilinear",
            )
        else:
            return None
        slope, offset, clamped = np.ones(3), np.zeros(3), np.array([[-np.inf], [np.inf]])
    if last is None or np.isfinite(clamped).any():
        return None
    fields[last] = fields[last] * slope + offset
    return fields


def _is_plain_curve(ocio: Any, step: Any) -> bool:
    """Say whether a step looks up each channel alone, in entries evenly spaced over 0..1."""
    return bool(
        isinstance(step, ocio.Lut1DTransform)
        and not step.getInputHalfDomain()
        and step.getHueAdjust() == ocio.HUE_NONE
        and step.getLength() <= MAX_SHAPER
    )


def _scaling(ocio: Any, step: Any) -> tuple[NDArray[Any], NDArray[Any], tuple[float, float]] | None:
    """Return the gain, shift and output limits of a step that is a rising line on each channel."""
    if isinstance(step, ocio.MatrixTransform):
        matrix = np.reshape(step.getMatrix(), (4, 4))[:3]
        gain = matrix.diagonal()
        if (gain > 0).all() and np.count_nonzero(matrix) == 3:
            return gain, np.array(step.getOffset()[:3]), (-np.inf, np.inf)
    elif isinstance(step, ocio.RangeTransform) and step.hasMinInValue() and step.hasMaxInValue():
        low, high = step.getMinOutValue(), step.getMaxOutValue()
        gain = np.full(3, (high - low) / (step.getMaxInValue() - step.getMinInValue()))
        if high > low:
            return gain, low - gain * step.getMinInValue(), (low, high)
    return None
