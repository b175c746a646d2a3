"""The checks of scripts/check-shaders find what they are for. CI runs them on the real drivers."""

import numpy as np
import pytest

import texbridge as tb
from support.shaders.compilers import VENDORS, judge
from support.shaders.indices import index_faults
from support.shaders.recording import origin_of, record_variants
from support.tensor_tools import on_another_thread
from texbridge.gl.context import current_device
from texbridge.gl.kernel import Kernel
from texbridge.gl.tuning import GPU, SOFTWARE

SHADER = """#version 430
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Data { mat4 matrix; vec4 vector; float three[3], rest[]; };
float pick(float values[3], int index) { return values[index]; }
void main() {
    float sum = 0.0;
    %s
    rest[0] = sum;
}
"""


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("for (int i = 0; i < 4; i++) if (i > 0) sum += vector[i - 1];", "-1 is outside 0..3"),
        ("for (int i = 0; i < 5; i++) if (i < 4) sum += matrix[i][0];", "4 is outside 0..3"),
        ("for (int i = 0; i < 5; i++) if (i < 4) sum += (vector * 2.0)[i];", "4 is outside 0..3"),
        ("if (false) sum = pick(three, 3);", "3 is outside 0..2 in `float pick"),
        ("int n = 2; if (false) sum = three[n > 1 ? n + 1 : n * n];", "3 is outside 0..2"),
        (
            "for (int i = 0; i < 3; i++) for (int j = 0; j < 3; j++) sum += three[i + j];",
            "4 is outside 0..2",
        ),
        ("sum = undeclared;", "undeclared"),
        ("for (int i = 1; i < 4; i++) sum += vector[i - 1] + pick(three, i - 1) + rest[9];", None),
        ("int i = 0; do { sum += vector[i]; } while (++i < int(rest[1]));", None),
    ],
)
def test_constant_indices(line, fault):
    found = index_faults(SHADER % line)
    assert [fault in each for each in found] == ([True] if fault else []), found


INTEL = "CS SIMD16 shader: {} inst, 0 loops, 1362 cycles, {}:65 spills:fills, 7 sends"
AMD = "SGPRS: 48 Code Size: {} LDS: 0 Scratch: 0 Max Waves: 4 Spilled SGPRs: 0 Spilled VGPRs: {}"


@pytest.mark.parametrize(("name", "log"), [("intel", INTEL), ("amd", AMD)])
def test_sizes_and_spills(name, log):
    vendor = VENDORS[name]
    assert judge(vendor, log.format(vendor.most, 0)) == (vendor.most, [])
    assert judge(vendor, log.format(81, 30)) == (81, ["it spills registers"])
    assert "more than" in judge(vendor, log.format(vendor.most + 1, 0))[1][0]
    assert "no figures" in judge(vendor, "Mesa has changed its words")[1][0]


def test_only_the_shaders_for_a_gpu_are_saved(monkeypatch, tmp_path):
    monkeypatch.setattr(Kernel, "__init__", Kernel.__init__)  # This undoes the recording later.
    record_variants(tmp_path)

    def convert():
        for current_device().tuning in (SOFTWARE, GPU):
            tb.to_tensor(np.zeros((4, 4, 4), np.uint8))

    on_another_thread(convert)  # Its context has compiled nothing yet.
    (saved,) = tmp_path.iterdir()
    assert "#define SOFTWARE 0" in saved.read_text()
    assert origin_of(saved).endswith("::test_only_the_shaders_for_a_gpu_are_saved")
    assert index_faults(saved.read_text()) == []
