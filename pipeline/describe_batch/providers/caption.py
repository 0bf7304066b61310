"""Caption a picture with a small vision model, in this process."""

import os
from importlib.util import find_spec
from typing import Any, NamedTuple

from PIL import Image

from describe_batch.errors import BackendError, SetupError, scrub
from describe_batch.protocol import Reply

_PROMPT = "Describe this picture in two sentences."
_MAX_TOKENS = 96
_MAX_SIDE = 1024
_PACKAGES = ("transformers", "torch", "num2words")


class Captions(NamedTuple):
    model: str


def captions_for(chosen: str | None) -> Captions | None:
    """None unless `--model` names one."""
    if not chosen or chosen == "none":
        return None
    if not all(map(find_spec, _PACKAGES)):
        raise SetupError(
            "With the local backend, --model names a caption model and needs the caption extra: "
            "pip install '.[caption]'. For a server's model, add --backend."
        )
    return Captions(chosen)


class Captioner:
    def __init__(self, name: str) -> None:
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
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
