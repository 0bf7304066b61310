from dataclasses import dataclass
@dataclass(frozen=True)
class Limits:
    max_megapixels: float = 256
    max_pages: int = 1000
    max_frames: int = 8
