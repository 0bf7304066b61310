from dataclasses import dataclass
@dataclass(frozen=True, slots=True)
class ImageFacts:
    width: int
    height: int
    format: str
    pages: int
@dataclass(frozen=True, slots=True)
class TextBlock:
    kind: str
    text: str
    confidence: float
    box: tuple
    page: int
@dataclass(frozen=True, slots=True)
class Transcript:
    pages: tuple
    heading: str
    summary: str
    warnings: tuple
    incomplete: bool
    blocks: tuple
    @property
    def text(self): return "\n\n".join(self.pages)
