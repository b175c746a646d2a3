import dataclasses
import importlib
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import texbridge as tb
from support.core_suite import core_of
from support.shaders.recording import record_variants
from texbridge.gl.context import current_device
from texbridge.gl.tuning import GPU, SOFTWARE

ECOSYSTEM = Path(__file__).with_name("ecosystem")


@pytest.fixture(scope="session")
def data():
    """The folder of outside test files."""
    folder = os.environ.get("TEXBRIDGE_TEST_DATA")
    if not folder:
        pytest.skip("TEXBRIDGE_TEST_DATA does not name the folder of outside test files")
    return Path(folder)


@pytest.fixture(scope="session")
def torch():
    """PyTorch. A test that names it runs only with --all."""
    return importlib.import_module("torch")


@pytest.fixture(params=["numpy", pytest.param("torch", marks=pytest.mark.ecosystem)])
def foreign(request):
    """A function that turns an array into one library's, and then into the other's."""
    return importlib.import_module(request.param).asarray


@pytest.fixture
def ctx():
    """The real GL context. A test must leave no GL error in it."""
    context = tb.context()
    yield context
    assert context.error == "GL_NO_ERROR"


@pytest.fixture
def device(ctx):
    return current_device()


TUNINGS = {
    # The tests' pictures are tiny, and would otherwise be stored as on a GPU.
    "software": dataclasses.replace(SOFTWARE, least_uploaded_pixels=0),
    # Otherwise only large pictures are cut into bands.
    "software in bands": dataclasses.replace(
        SOFTWARE,
        least_copied_pixels=0,
        least_uploaded_pixels=0,
        band_bytes=(64, 2**20),
        upload_bytes=100,
        least_padded_pixels=0,
        wide_stores=False,  # This covers what Intel's CPUs with AVX-512 get.
    ),
    "gpu": GPU,
}


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run every case, and the ecosystem tests")


def pytest_ignore_collect(collection_path, config):
    if collection_path == ECOSYSTEM and not config.getoption("--all"):
        return True
    return None


@pytest.hookimpl(tryfirst=True)  # The marks must be there before -m reads them.
def pytest_collection_modifyitems(config, items):
    for item in items:
        if ECOSYSTEM in item.path.parents or "torch" in item.fixturenames:
            item.add_marker("ecosystem")
    if not config.getoption("--all"):
        core = core_of(items)
        config.hook.pytest_deselected(items=list(set(items) - set(core)))
        items[:] = core


def pytest_configure(config):
    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=25 if config.getoption("--all") else 6,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("seeded")
    config.addinivalue_line("markers", "sweep: without --all, only a few of its cases run")
    config.addinivalue_line("markers", "ecosystem: the test runs only with --all")
    config.addinivalue_line("markers", "one_tuning: the test chooses its tuning, or needs none")
    if folder := os.environ.get("TEXBRIDGE_VARIANTS"):  # for scripts/check-shaders
        record_variants(folder)


def pytest_generate_tests(metafunc):
    """Run every conversion test under both tunings, and in bands too if it names `tuning`."""
    is_exempt = metafunc.definition.get_closest_marker("one_tuning")
    if "tuning" in metafunc.fixturenames:
        metafunc.parametrize("tuning", TUNINGS, indirect=True)
    elif metafunc.definition.path.parent.name in ("convert", "draw") and not is_exempt:
        metafunc.parametrize("implied_tuning", ["software", "gpu"], indirect=True)


def use_tuning(name, device, monkeypatch):
    if "zink" in device.renderer and TUNINGS[name].software:
        pytest.skip("zink never gets llvmpipe's kernels")
    monkeypatch.setattr(device, "tuning", TUNINGS[name])
    return device.tuning


@pytest.fixture(autouse=True)
def implied_tuning(request, monkeypatch):
    """pytest drops a fixture that a test does not name, unless it is automatic."""
    if hasattr(request, "param"):
        use_tuning(request.param, request.getfixturevalue("device"), monkeypatch)


@pytest.fixture
def tuning(request, device, monkeypatch):
    """Each set of kernels in turn."""
    return use_tuning(request.param, device, monkeypatch)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
