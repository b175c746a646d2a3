"""`texbridge check` passes on a driver that works, and fails on one that does not."""

import re
import sys

import numpy as np
import pytest

from support.command_line import texbridge as texbridge
from support.host_state import gl
from support.tensor_tools import on_another_thread, replaced
from support.windows import ROOT, python
from texbridge.cli.check import transfers
from texbridge.cli.check.cases import CHECKS
from texbridge.cli.check.report import first_fault
from texbridge.gl.context import current_device
from texbridge.gl.kernel import Kernel
from texbridge.gl.tuning import GPU

WITHOUT_CUDA = {title: check for title, check in CHECKS.items() if title != "CUDA"}
EXTRAS = ["OpenEXR", "PyOpenColorIO", "av", "cuda", "cv2", "ml_dtypes", "skimage", "torch"]


def test_the_report_with_the_plain_install():
    program = f"import sys; sys.modules |= dict.fromkeys({EXTRAS}); import texbridge.__main__ as m"
    report = python("-c", program + "; m.main()", "check").stdout
    assert current_device().renderer in report
    assert len(re.findall(r" ok +[\d.]+ s$", report, re.MULTILINE)) == len(WITHOUT_CUDA)
    assert "skipped: cuda-bindings is not installed" in report
    assert re.search(r"YOLO's input +[\d.]+ ms +[\d.]+ ms", report)
    assert report.endswith(f"All {len(WITHOUT_CUDA)} checks passed.\n")


def test_every_kernel_for_a_gpu_is_checked_and_passes(monkeypatch):
    files, compile_kernel = set(), Kernel.__init__

    def record(kernel, device, variant):
        compile_kernel(kernel, device, variant)
        dispatch = kernel.dispatch

        def dispatch_and_record(*groups):  # A plan also compiles kernels that it never runs.
            files.add(variant.file)
            dispatch(*groups)

        kernel.dispatch = dispatch_and_record

    def run():
        current_device().tuning = GPU
        return {
            title: fault for title, each in WITHOUT_CUDA.items() if (fault := first_fault(each))
        }

    monkeypatch.setattr(Kernel, "__init__", record)
    assert on_another_thread(run) == {}  # Its context has compiled nothing yet.
    folder = ROOT / "texbridge/glsl/kernels"
    assert files == {f"kernels/{path.name}" for path in folder.iterdir()}


def test_a_driver_that_copies_no_buffer_fails_the_command(texbridge, ctx):
    with replaced(CopyBufferSubData=lambda *_: None):
        report = texbridge("check", 1).out
    assert re.search(r"uploads and downloads +FAILED: result 1 has .* values wrong", report)
    assert re.search(r"texture to tensor +ok", report)
    assert "checks failed" in report and "1080p" not in report


def test_a_fence_that_signals_only_to_a_wait_is_reported_in_time(ctx, monkeypatch):
    monkeypatch.setattr(transfers, "_FENCE_SECONDS", 0.05)
    timeout_expired = 0x911B

    def wait(real, sync, flags, timeout):
        return real(sync, flags, timeout) if timeout else timeout_expired

    with replaced(ClientWaitSync=wait):
        assert "did not signal" in first_fault(CHECKS["fences"])


def leaves_an_error():
    gl("Enable", 0)
    yield 1, 1


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        (lambda: iter([([1, 2], [1, 2]), ([1.0, 2.5], [1, 2], 0.5)]), None),
        (lambda: iter([([1], [1]), ([1, 3], [1, 2], 0.5)]), "result 2 has 1 of 2 values wrong"),
        (lambda: iter([([np.nan], [1], 9)]), "[0] is nan, not 1"),
        (lambda: iter([(np.uint8([1]), np.uint8([2]), 0.5)]), "[0] is 1, not 2"),
        (lambda: iter([([2**60 + 1], [2**60])]), f"is {2**60 + 1}, not {2**60}"),
        (lambda: iter([([1, 1], [1])]), "has shape (2,), not (1,)"),
        (lambda: 1 / 0, "ZeroDivisionError"),
        (leaves_an_error, "GL_INVALID_ENUM"),
    ],
)
def test_what_counts_as_a_fault(ctx, check, fault):
    found = first_fault(check)
    assert found is None if fault is None else fault in found


def test_cuda_on_a_fake_driver(monkeypatch):
    pytest.importorskip("cuda.bindings.runtime")
    from support.fake_cuda import Runtime

    def run():
        device = current_device()
        device.ctx.info["GL_VENDOR"] = "NVIDIA Corporation"
        with replaced(**runtime.gl_checks()):
            return first_fault(CHECKS["CUDA"])

    runtime = Runtime()
    monkeypatch.setitem(sys.modules, "cuda.bindings.runtime", runtime)
    assert on_another_thread(run) is None
    runtime.failing["MemcpyAsync"] = sys.modules["support.fake_cuda"].real.cudaError_t(1)
    assert "cudaMemcpyAsync failed" in on_another_thread(run)
