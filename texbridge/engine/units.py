"""The texture units that conversion kernels read from, and the bindings that they write to."""

from texbridge.gl.shader_source import Defines

REGION, TABLE, SECOND_TABLE, MASK, WEIGHT, LINE = range(1, 7)
SOURCE = 0
# A source that is several textures takes the units from here on. Unit 7 is api.SPARE_UNIT.
SOURCE_LIST = 8
# So many samplers are left for the tables above, out of those that a shader may use.
RESERVED_SAMPLERS = 4

SINK_BINDING, WORK_BINDING = 0, 1

DEFINES: Defines = (
    ("REGION_UNIT", REGION),
    ("TABLE_UNIT", TABLE),
    ("SECOND_TABLE_UNIT", SECOND_TABLE),
    ("MASK_UNIT", MASK),
    ("WEIGHT_UNIT", WEIGHT),
    ("LINE_UNIT", LINE),
)
