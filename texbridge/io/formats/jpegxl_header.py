"""The header of a JPEG XL codestream (ISO/IEC 18181-1), of which imagecodecs reports nothing.

Without it a 10-bit picture would read as nearly black, and a huge one could not be refused early.
"""

from dataclasses import dataclass, field

# Most fields are two bits that choose one of four (offset, number of further bits).
Choices = tuple[tuple[int, int], ...]

_ENUM = ((0, 0), (1, 0), (2, 4), (18, 6))
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_SIDE = ((1, 6), (65, 8), (321, 10), (1345, 12))
_PREVIEW_EIGHTHS = ((16, 0), (32, 0), (1, 5), (33, 9))
_TICKS = ((100, 0), (1000, 0), (1, 10), (1, 30))
_PER_SECONDS = ((1, 0), (1001, 0), (1, 8), (1, 10))
_LOOPS = ((0, 0), (0, 3), (0, 16), (0, 32))
_INTEGER_BITS = ((8, 0), (10, 0), (12, 0), (1, 6))
_FLOAT_BITS = ((32, 0), (16, 0), (24, 0), (1, 6))
_CHANNEL_COUNT = ((0, 0), (1, 0), (2, 4), (1, 12))
_DIMENSION_SHIFT = ((0, 0), (3, 0), (4, 0), (1, 3))
_NAME_LENGTH = ((0, 0), (0, 4), (16, 5), (48, 10))
_FILTER_ARRAY_INDEX = ((1, 0), (0, 2), (3, 4), (19, 8))
_CHROMATICITY = ((0, 19), (2**19, 19), (2**20, 20), (2**21, 21))
_ASPECT_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))

ALPHA, _SPOT_COLOUR, _FILTER_ARRAY = 0, 2, 5  # Kinds of extra channel.
_GREY, _XYB = 1, 2  # Colour spaces.
_CUSTOM = 2  # A white point or primaries that are given as numbers.
# The CICP code of each pair of white point and primaries that has one.
_CICP_PRIMARIES = {(1, 1): 1, (1, 9): 9, (11, 11): 11, (1, 11): 12}


@dataclass
class Header:
    """The defaults are the format's own."""

    size: tuple[int, int]
    orientation: int = 1
    animated: bool = False
    bits: int = 8
    extra_channels: list[int] = field(default_factory=list)  # The kind of each.
    premultiplied: bool = False
    xyb: bool = True  # The samples are in the lossy mode's own colour space.
    grey: bool = False
    has_profile: bool = False
    cicp: tuple[int, int] | None = (1, 13)  # None if no code describes the colours.
    transfer_end: int = 0  # The position, in bits, at which a stated transfer function ends.


class _Bits:
    """Reads fields from the lowest bit of each byte up."""

    def __init__(self, data: bytes) -> None:
        self._data, self.position = data, 0

    def read(self, count: int = 1) -> int:
        first, shift = divmod(self.position, 8)
        self.position += count
        if self.position > 8 * len(self._data):
            raise ValueError("the header is cut short")
        value = int.from_bytes(self._data[first : (self.position + 7) // 8], "little")
        return (value >> shift) & ((1 << count) - 1)

    def choose(self, choices: Choices) -> int:
        offset, count = choices[self.read(2)]
        return offset + self.read(count)


def read_header(codestream: bytes) -> Header:
    bits = _Bits(codestream)
    bits.read(16)  # The signature.
    header = Header(_size(bits))
    if bits.read():  # All the rest is at its default.
        return header
    if bits.read():
        _read_display_fields(bits, header)
    header.bits = _bit_depth(bits)
    bits.read()  # Whether 16-bit buffers are enough.
    for _ in range(bits.choose(_CHANNEL_COUNT)):
        _read_extra_channel(bits, header)
    header.xyb = bool(bits.read())
    if not bits.read():  # The colours are not plain sRGB.
        _read_colours(bits, header)
    return header


def _size(bits: _Bits) -> tuple[int, int]:
    small = bits.read()

    def side() -> int:
        return 8 * (bits.read(5) + 1) if small else bits.choose(_SIDE)

    height, ratio = side(), bits.read(3)
    if not ratio:
        return side(), height
    across, down = _ASPECT_RATIOS[ratio - 1]
    return height * across // down, height


def _read_display_fields(bits: _Bits, header: Header) -> None:
    header.orientation = bits.read(3) + 1
    if bits.read():  # A size to show the picture at.
        _size(bits)
    if bits.read():  # A preview's size.
        side = _PREVIEW_EIGHTHS if bits.read() else _PREVIEW_SIDE
        bits.choose(side)
        if not bits.read(3):
            bits.choose(side)
    header.animated = bool(bits.read())
    if header.animated:
        for choices in (_TICKS, _PER_SECONDS, _LOOPS):
            bits.choose(choices)
        bits.read()  # Whether frames have time codes.


def _bit_depth(bits: _Bits) -> int:
    if not bits.read():
        return bits.choose(_INTEGER_BITS)
    depth = bits.choose(_FLOAT_BITS)
    bits.read(4)  # The exponent's share.
    return depth


def _read_extra_channel(bits: _Bits, header: Header) -> None:
    if bits.read():  # Plain 8-bit alpha.
        header.extra_channels.append(ALPHA)
        return
    header.extra_channels.append(kind := bits.choose(_ENUM))
    _bit_depth(bits)
    bits.choose(_DIMENSION_SHIFT)
    bits.read(8 * bits.choose(_NAME_LENGTH))
    if kind == ALPHA:
        header.premultiplied = bool(bits.read())
    elif kind == _SPOT_COLOUR:
        bits.read(64)
    elif kind == _FILTER_ARRAY:
        bits.choose(_FILTER_ARRAY_INDEX)


def _read_colours(bits: _Bits, header: Header) -> None:
    header.has_profile, space = bool(bits.read()), bits.choose(_ENUM)
    header.grey, header.cicp = space == _GREY, None
    if header.has_profile or space == _XYB:
        return

    def named_or_custom(numbers: int) -> int:
        code = bits.choose(_ENUM)
        for _ in range(numbers if code == _CUSTOM else 0):
            bits.choose(_CHROMATICITY)
        return code

    white_point = named_or_custom(2)
    primaries = _CICP_PRIMARIES.get((white_point, 1 if header.grey else named_or_custom(6)))
    if bits.read():  # A gamma stands in place of a transfer function's code.
        is_srgb = abs(bits.read(24) / 1e7 - 1 / 2.2) < 0.005
        header.cicp = (primaries, 13) if primaries and is_srgb else None
    elif primaries:
        header.cicp, header.transfer_end = (primaries, bits.choose(_ENUM)), bits.position
