"""The one place where ONNX Runtime is loaded."""

import os

# Its official builds report to Microsoft. They decide as they load: the API's switch is too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import (
    GraphOptimizationLevel,
    InferenceSession,
    SessionOptions,
    get_available_providers,
)

__all__ = [
    "GraphOptimizationLevel",
    "InferenceSession",
    "SessionOptions",
    "get_available_providers",
]
