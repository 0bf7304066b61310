from dataclasses import dataclass
@dataclass(frozen=True, slots=True)
class ImageFacts:
    width: int
    height: int
    format: str
    pages: int
