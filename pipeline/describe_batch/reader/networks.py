"""Load the PP-OCRv6 networks that the rapidocr wheel ships, and our own."""

import importlib.util
import tempfile
from pathlib import Path

import cv2
import onnx

from describe_batch.errors import SetupError
from describe_batch.reader import rewrite
from describe_batch.reader.runtime import (
    GraphOptimizationLevel,
    InferenceSession,
    SessionOptions,
    get_available_providers,
)
from describe_batch.reader.stem import quantise_stem

OWN_WEIGHTS = Path(__file__).with_name("weights")
_SPELT_OUT = str.maketrans({"℃": "°C", "℉": "°F"})
_AVX2 = 11  # OpenCV's CV_CPU_AVX2, which its Python module has no name for
_CPU = "CPUExecutionProvider"
_GPU_PROVIDERS = [f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "Dml", "CoreML")]


class Networks:
    """Sessions that any number of threads may run at once, each on one core."""

    def __init__(self, gpu: bool = False) -> None:
        self._providers = [_gpu_provider(), _CPU] if gpu else [_CPU]
        self.detector = self._session(_model_file("det").read_bytes())
        self.ink, self.symbols, self.own = (
            self._session((OWN_WEIGHTS / f"{name}.onnx").read_bytes())
            for name in ("ink", "symbols", "recogniser")
        )
        model = _simplified(_model_file("rec"))
        listed = next(entry.value for entry in model.metadata_props if entry.key == "character")
        self.characters = ["", *listed.translate(_SPELT_OUT).splitlines(), " "]
        rewrite.accept_any_height(model)
        rewrite.accept_grey(model)
        self.exact = self.quick = self._session(model.SerializeToString())
        if not gpu and _gains_from_8_bits():
            rewrite.quantise(model)
            quantise_stem(model, _options())
            self.quick = self._session(model.SerializeToString())

    def _session(self, model: bytes) -> InferenceSession:
        options = _options()
        # Every input has another shape, so planned and pooled buffers only ever grow.
        options.enable_mem_pattern = False
        session = InferenceSession(model, options, providers=self._providers)
        # A GPU build lists its provider even where it cannot start it, and then uses the CPU.
        if self._providers[0] not in session.get_providers():
            raise SetupError(
                f"--gpu cannot start {self._providers[0]}. "
                "Install the GPU's driver and libraries, or leave --gpu out."
            )
        return session


def _options() -> SessionOptions:
    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return options


def _model_file(role: str) -> Path:
    # Importing rapidocr itself would cost a second, for code that is not used.
    package = importlib.util.find_spec("rapidocr")
    if package is None or package.origin is None:
        raise SetupError("The OCR models are missing. Run: pip install 'rapidocr>=3.10,<3.11'")
    return Path(package.origin).with_name("models") / f"PP-OCRv6_{role}_small.onnx"


def _simplified(path: Path) -> onnx.ModelProto:
    """The model with its constants folded, which is the form that `rewrite` knows."""
    options = _options()
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(Path(folder, path.name))
        InferenceSession(path, options, providers=[_CPU])
        return onnx.load(options.optimized_model_filepath)


def _gains_from_8_bits() -> bool:
    """It is measured to be as right, and faster, with AVX2 and AVX-512, and on nothing else."""
    return bool(cv2.checkHardwareSupport(_AVX2))


def _gpu_provider() -> str:
    for provider in _GPU_PROVIDERS:
        if provider in get_available_providers():
            return provider
    raise SetupError("--gpu needs a GPU build of ONNX Runtime, such as onnxruntime-gpu.")
