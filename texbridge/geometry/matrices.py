"""Users' affine and perspective matrices: checking them, and fitting them to points."""

from typing import Any

import numpy as np

from texbridge import checks
from texbridge.errors import BadValueError
from texbridge.geometry.arithmetic import FARTHEST, Size
from texbridge.geometry.points import as_numbers, coordinates

_LEAST_POINTS = {"similarity": 2, "affine": 3, "perspective": 4}
# OpenCV counts from the centre of the first pixel, and we from its corner.
_FROM_OPENCV = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
_TO_OPENCV = np.linalg.inv(_FROM_OPENCV)
_FLAT = 1e-10  # A shape that is so much thinner than it is long counts as a line.


def square(matrix: Any) -> np.ndarray:
    """Return a 2×3 or 3×3 matrix, or a batch of them, as 3×3."""
    given = as_numbers(matrix)
    given = given.reshape(0, 3, 3) if given.shape == (0,) else given
    if given.ndim > 3 or given.shape[-2:] not in ((2, 3), (3, 3)):
        raise BadValueError(
            f"The matrix has shape {given.shape}; expected (2, 3) or (3, 3), or N of those."
        )
    matrices = np.zeros((*given.shape[:-2], 3, 3))
    matrices[..., 2, 2] = 1
    matrices[..., : given.shape[-2], :] = given
    _require(np.isfinite(matrices).all((-2, -1)), "holds NaN or infinity")
    return matrices


def from_opencv(matrix: Any) -> np.ndarray:
    """Turn OpenCV's matrices, from the source to the result, into ours."""
    matrices = square(matrix)
    _require(np.linalg.det(matrices) != 0, "is singular")
    return np.asarray(_FROM_OPENCV @ np.linalg.inv(matrices) @ _TO_OPENCV)


def normalised(matrices: np.ndarray, size: Size) -> np.ndarray:
    """Refuse matrices that give no picture of `size`. Scale the rest so that they divide by ≤ 1."""
    width, height = size
    corners = matrices @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1.0]])
    divisors = corners[..., 2, :]
    lowest, highest = divisors.min(-1), divisors.max(-1)
    _require(
        lowest * highest > 0,
        "has its horizon inside the tensor, whose pixels there lie infinitely far away in the "
        "source. Choose a view that ends before the horizon",
    )
    points = corners[..., :2, :] / corners[..., 2:, :]
    _require(abs(points).max((-2, -1)) <= FARTHEST, f"reaches past {FARTHEST:,.0f} pixels")
    # The area is half the cross product of the diagonals.
    first, second = points[..., 3] - points[..., 0], points[..., 2] - points[..., 1]
    area = abs(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])
    _require(
        area > _FLAT * (first**2 + second**2).sum(-1) + FARTHEST**-2,
        "is singular: it takes the whole tensor to a line or a point",
    )
    return np.asarray(matrices / np.where(highest > 0, highest, lowest)[..., None, None])


def _require(is_fine: Any, problem: str) -> None:
    if not is_fine.all():
        which = f"Matrix {is_fine.argmin()}" if is_fine.ndim else "The matrix"
        raise BadValueError(f"{which} {problem}.")


def fitted(source_points: Any, tensor_points: Any, kind: str) -> np.ndarray:
    """Return the matrices, from the tensor to the source, that fit pairs of points best.

    The error is measured in the tensor, as in scikit-image and in face alignment.
    """
    least = _LEAST_POINTS[checks.one_of("kind", kind, _LEAST_POINTS)]
    source, tensor = coordinates(source_points, 2), coordinates(tensor_points, 2)
    if source.shape == (0, 2):  # An empty list of faces
        return np.zeros((0, 3, 3))
    if not (
        {source.ndim, tensor.ndim} <= {2, 3}
        and source.shape[-2] == tensor.shape[-2] >= least
        and (source.ndim != tensor.ndim or len(source) == len(tensor))
    ):
        raise BadValueError(
            f"The points have shapes {source.shape} and {tensor.shape}; expected (K, 2) or "
            f"(N, K, 2), with the same K of at least {least} for kind={kind!r}."
        )
    if not (np.isfinite(source).all() and np.isfinite(tensor).all()):
        raise BadValueError("The points hold NaN or infinity. Leave those out.")
    source, tensor = np.broadcast_arrays(source, tensor)
    (x, y), to_source = _centred(source)
    (u, v), to_tensor = _centred(tensor)
    one, zero = np.ones_like(x), np.zeros_like(x)
    if kind == "similarity":
        a, b = _solved([[x, -y], [y, x]], u, v, kind)
        entries = [a, -b, 0 * a, b, a, 0 * a, 0 * a, 0 * a]
    else:
        across, down = [x, y, one, zero, zero, zero], [zero, zero, zero, x, y, one]
        if kind == "perspective":
            across, down = [*across, -u * x, -u * y], [*down, -v * x, -v * y]
        entries = _solved([across, down], u, v, kind)
        entries += [0 * entries[0]] * (8 - len(entries))
    forward = np.stack([*entries, 0 * entries[0] + 1], -1).reshape(*x.shape[:-1], 3, 3)
    _require_spread(abs(np.linalg.det(forward)) > _FLAT, kind)
    return np.asarray(to_source @ np.linalg.inv(to_tensor @ forward))


def _centred(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return x and y about 0 and of about unit size, and the matrix that takes them back."""
    centre = points.mean(-2)
    offsets = points - centre[..., None, :]
    spread = np.maximum(np.sqrt((offsets**2).mean((-2, -1))), 1 / FARTHEST)
    back = np.zeros((*spread.shape, 3, 3))
    back[..., 0, 0] = back[..., 1, 1] = spread
    back[..., :2, 2], back[..., 2, 2] = centre, 1
    return np.moveaxis(offsets / spread[..., None, None], -1, 0), back


def _solved(terms: list[list[np.ndarray]], u: np.ndarray, v: np.ndarray, kind: str) -> list[Any]:
    """Return the factors with which the two lists of terms add up to u and to v most nearly."""
    system = np.concatenate([np.stack(each, -1) for each in terms], -2)
    left, strengths, right = np.linalg.svd(system, full_matrices=False)
    _require_spread(strengths[..., -1] > _FLAT * strengths[..., 0], kind)
    wanted = np.concatenate([u, v], -1)[..., None, :]
    factors = wanted @ left / strengths[..., None, :] @ right
    return list(np.moveaxis(factors[..., 0, :], -1, 0))


def _require_spread(is_fine: np.ndarray, kind: str) -> None:
    if not is_fine.all():
        which = f" of item {is_fine.argmin()}" if is_fine.ndim else ""
        raise BadValueError(
            f"The points{which} coincide or lie on one line, so they settle no {kind} map."
        )
