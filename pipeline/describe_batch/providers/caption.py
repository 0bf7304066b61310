"""Caption a picture with a small vision model, in this process."""

from importlib.util import find_spec
from typing import Any

from PIL import Image

from describe_batch.errors import BackendError, SetupError, scrub
from describe_batch.protocol import Reply

DEFAULT_MODEL = "HuggingFaceTB/SmolVLM-500M-Instruct"
_PROMPT = "Describe this picture in two sentences."
_MAX_TOKENS = 96
_MAX_SIDE = 1024
_PACKAGES = ("transformers", "torch", "num2words")


def caption_model(chosen: str | None) -> str | None:
    """The model that captions, if any: the extra turns it on, and `--model none` off."""
    installed = all(map(find_spec, _PACKAGES))
    if chosen and chosen != "none" and not installed:
        raise SetupError(
            "With the local backend, --model names a caption model and needs the caption extra: "
            "pip install '.[caption]'. For a server's model, add --backend."
        )
    return (chosen or DEFAULT_MODEL) if installed and chosen != "none" else None


class Captioner:
    def __init__(self, name: str) -> None:
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        try:
            self._processor: Any = transformers.AutoProcessor.from_pretrained(name)
            model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype="auto")
        except (OSError, ValueError, ImportError) as error:
            message = f"The caption model cannot be loaded: {scrub(str(error))}"
            raise BackendError("model_not_found", message) from None
        self._model: Any = model.to(self._device)
        # Cutting the picture into tiles takes ten times as long, for detail that a caption lacks.
        self._processor.image_processor.do_image_splitting = False

    def caption(self, page: Image.Image) -> Reply:
        page.thumbnail((_MAX_SIDE, _MAX_SIDE))
        content = [{"type": "image", "image": page}, {"type": "text", "text": _PROMPT}]
        inputs = self._processor.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._device, dtype=self._model.dtype)
        output = self._model.generate(**inputs, max_new_tokens=_MAX_TOKENS, do_sample=False)
        new = output[0, inputs["input_ids"].shape[1] :]
        text: str = self._processor.decode(new, skip_special_tokens=True).strip()
        if len(new) >= _MAX_TOKENS:
            text = text[: text.rfind(".") + 1]  # whole sentences only
        return Reply(text)
