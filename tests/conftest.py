import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import texbridge as tb
from texbridge.convert import copies, sinks, sources
from texbridge.gl.context import current_device
from texbridge.gl.tuning import GPU, SOFTWARE

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of outside test files."""
    folder = os.environ.get("TEXBRIDGE_TEST_DATA")
    if not folder:
        pytest.skip("TEXBRIDGE_TEST_DATA does not name the folder of outside test files")
    return Path(folder)


@pytest.fixture
def ctx():
    """The real GL context. A test must leave no GL error in it."""
    context = tb.context()
    yield context
    assert context.error == "GL_NO_ERROR"


@pytest.fixture
def device(ctx):
    return current_device()


@pytest.fixture(params=["software", "software in bands", "gpu"])
def tuning(request, device, monkeypatch):
    """Each set of kernel shapes, whichever renderer is here. Bands are for large pictures only."""
    monkeypatch.setattr(device, "tuning", GPU if request.param == "gpu" else SOFTWARE)
    if request.param == "software in bands":
        monkeypatch.setattr(sources, "_LEAST_COPIED_PIXELS", 0)
        monkeypatch.setattr(copies, "_LEAST_BAND_BYTES", 64)
        monkeypatch.setattr(sinks, "_BAND_BYTES", 100)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
