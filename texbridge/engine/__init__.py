"""From a Spec to dispatches: planning, running, and what kernels read and write."""
