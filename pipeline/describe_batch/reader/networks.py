"""Load the PP-OCRv6 networks that the rapidocr wheel ships, and our own."""

import importlib.util
from functools import cached_property
from pathlib import Path

import cv2

from describe_batch.errors import SetupError
from describe_batch.reader import derived
from describe_batch.reader.runtime import (
    CPU,
    InferenceSession,
    get_available_providers,
    one_core,
    preload_dlls,
)

OWN_WEIGHTS = Path(__file__).with_name("weights")
OWN_NETWORKS = "detector", "recogniser", "links", "titles"
_AVX2 = 11  # OpenCV's CV_CPU_AVX2, which its Python module has no name for
_GPU_PROVIDERS = [f"{name}ExecutionProvider" for name in ("CUDA", "MIGraphX", "Dml", "CoreML")]


class Networks:
    """Sessions that any number of threads may run at once, each on one core."""

    def __init__(self, gpu: bool = False, weights: Path = OWN_WEIGHTS) -> None:
        self._providers = [_gpu_provider(), CPU] if gpu else [CPU]
        self.detector, self.recogniser, self.links, self.titles = (
            self._session(weights / f"{name}.onnx") for name in OWN_NETWORKS
        )
        self._weights = weights
        self._in_8_bits = not gpu and _gains_from_8_bits()

    # These take long to load, and many a page needs none of them.
    @cached_property
    def controls(self) -> InferenceSession:
        return self._session(self._weights / "controls.onnx")

    @cached_property
    def tracer(self) -> InferenceSession:
        return self._session(self._weights / "tracer.onnx")

    @cached_property
    def arrows(self) -> InferenceSession:
        return self._session(self._weights / "arrows.onnx")

    @cached_property
    def rings(self) -> InferenceSession:
        return self._session(self._weights / "rings.onnx")

    @cached_property
    def ppocr_detector(self) -> InferenceSession:
        return self._session(derived.detector(model_file("det")))

    @cached_property
    def ppocr_recogniser(self) -> InferenceSession:
        return self._session(derived.recogniser(model_file("rec"), self._in_8_bits))

    @cached_property
    def ppocr_western(self) -> InferenceSession:
        """Without Chinese and Japanese."""
        return self._session(derived.recogniser(model_file("rec"), self._in_8_bits, with_cjk=False))

    def _session(self, model: derived.Model) -> InferenceSession:
        options = one_core()
        # Every input has another shape, so planned and pooled buffers only ever grow.
        options.enable_mem_pattern = options.enable_cpu_mem_arena = False
        session = InferenceSession(model, options, providers=self._providers)
        # A GPU build lists its provider even where it cannot start it, and then uses the CPU.
        if self._providers[0] not in session.get_providers():
            raise SetupError(
                f"--gpu cannot start {self._providers[0]}. "
                "Install the GPU's driver and libraries, or leave --gpu out."
            )
        return session


def model_file(role: str) -> Path:
    # Importing rapidocr itself would cost a second, for code that is not used.
    package = importlib.util.find_spec("rapidocr")
    if package is None or package.origin is None:
        raise SetupError("The OCR models are missing. Run: pip install 'rapidocr>=3.10,<3.11'")
    return Path(package.origin).with_name("models") / f"PP-OCRv6_{role}_small.onnx"


def _gains_from_8_bits() -> bool:
    """It is measured to be as right, and faster, with AVX2 and AVX-512, and on nothing else."""
    return bool(cv2.checkHardwareSupport(_AVX2))


def _gpu_provider() -> str:
    for provider in _GPU_PROVIDERS:
        if provider in get_available_providers():
            preload_dlls()  # NVIDIA's libraries, where pip has put them
            return provider
    raise SetupError(
        "--gpu needs a GPU build of ONNX Runtime in place of the usual one. For NVIDIA, run: "
        "pip uninstall --yes onnxruntime && pip install 'onnxruntime-gpu[cuda,cudnn]<1.33'"
    )
