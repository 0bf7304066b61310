"""The one place where ONNX Runtime is loaded."""

import os

# Its official builds report to Microsoft. They decide as they load: the API's switch is too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime import (
    GraphOptimizationLevel,
    InferenceSession,
    SessionOptions,
    get_available_providers,
    preload_dlls,
)
from onnxruntime import __version__ as ort_version
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument

__all__ = [
    "GraphOptimizationLevel",
    "InferenceSession",
    "InvalidArgument",
    "SessionOptions",
    "get_available_providers",
    "ort_version",
    "preload_dlls",
]

CPU = "CPUExecutionProvider"


def one_core() -> SessionOptions:
    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return options
