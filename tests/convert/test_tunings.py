"""The suite's own promise, that every conversion test runs on both sets of kernels."""

import texbridge as tb
from support.pictures import noise
from support.planning import dispatches


def test_a_test_that_names_no_tuning_runs_the_kernels_of_its_id(request):
    with dispatches() as calls:
        tb.to_tensor(noise((64, 64, 3)), size=(8, 8))
    folders = {each.kernel.file.split("/")[0] for _, each in calls}
    assert folders == {{"software": "software", "gpu": "kernels"}[request.node.callspec.id]}
