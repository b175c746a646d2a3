"""The texture units that conversion kernels read from, and the bindings that they write to."""

from texbridge.gl.shader_source import Defines

REGION, TABLE, SECOND_TABLE, MASK, WEIGHT, LINE = range(1, 7)
SOURCE = 0
VALUE = 8  # Unit 7 is api.SPARE_UNIT.
REMAP = REGION  # Positions take the place of a table of regions.
# A source that is several textures takes the units from here on.
SOURCE_LIST = 9
# So many samplers are left for the tables above, out of those that a shader may use.
RESERVED_SAMPLERS = 5

SINK_BINDING, WORK_BINDING = 0, 1

DEFINES: Defines = (
    ("REGION_UNIT", REGION),
    ("TABLE_UNIT", TABLE),
    ("SECOND_TABLE_UNIT", SECOND_TABLE),
    ("MASK_UNIT", MASK),
    ("WEIGHT_UNIT", WEIGHT),
    ("LINE_UNIT", LINE),
    ("VALUE_UNIT", VALUE),
    ("REMAP_UNIT", REMAP),
)
