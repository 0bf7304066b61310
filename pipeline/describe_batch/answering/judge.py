"""Decide whether a model's reply may go into an index."""

import re
from collections import Counter
from dataclasses import dataclass

from describe_batch.protocol import Reply
from describe_batch.records import AnswerKind
from describe_batch.text import clean

_THOUGHT = r"(?:think|thinking|reasoning|thought)"
_THOUGHT_END = re.compile(rf"</{_THOUGHT}>|◁/think▷", re.I)
_THOUGHT_START = re.compile(rf"\s*(?:<{_THOUGHT}>|◁think▷)", re.I)
_WHOLE_FENCE = re.compile(r"```(?:markdown|md|text)?\n((?:(?!\n```).)*)\n```", re.S)
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|`[^`]*`|「[^」]*」|(?<!\w)'.*?'(?!\w)|^>.*", re.M)
_CANNOT = (
    r"(?:can ?not|can't|won't|will not|do not|don't"
    r"|(?:am |'m )?(?:unable|not able|not allowed|not going) to)"
)
_CHAT = r"(?:your|this|our|the) (?:message|chat|conversation|request|prompt|input)"
_IMAGE = r"(?:image|picture|photo|screenshot|attachment)s?"
_BLIND = re.compile(
    rf"\bi ?{_CANNOT} (?:actually |currently |directly )?(?:have the ability to |seem to )?"
    r"(?:see|view|find|access|detect|open|process) (?:an? |any |the |your |this )?"
    rf"(?:attached |uploaded )?{_IMAGE}\b(?! (?:of|on|clearly|in (?!{_CHAT}))\b)"
    r"|\bi see no (?:image|picture|attachment)"
    r"|\bno (?:image|picture|attachment)s? (?:was |were |is |has been )?"
    r"(?:provided|attached|included|uploaded|shared|supplied|received)"
    r"|^there (?:is|was|appears to be) no image"
    r"|\b(?:haven't|didn't|forgot to) (?:attach|upload|provid|includ|shar)\w* (?:an|the|any) image"
    rf"|please (?:upload|attach|provide|share|re-?send) (?:an|the|your) {_IMAGE}"
    r"|(?:i am|i'm|as) an? (?:text-only|text-based)"
    r"|^(?:the|this) (?:provided )?(?:image|picture)(?: you \w+)? (?:is|appears|seems)(?: to be)? "
    r"(?:completely |entirely )?(?:blank|empty)\b"
    r"|没有(?:看到|收到)(?:任何)?图|无法(?:查看|看到)图"
)
_REFUSAL = re.compile(
    r"^(?:(?:i'm|i am) (?:\w+ )?sorry|sorry\b|i apologi[sz]e|my apologies)"
    r"|^(?:i must decline|i refuse|as an ai\b)"
    rf"|\bi ?{_CANNOT} (?:be able to )?(?:help|assist|comply|fulfil|provide|describe|transcribe"
    r"|analy[sz]e|process|do that|engage|continue)"
    r"|^(?:this|that|your|the) (?:request|content|image) "
    r"(?:violates|goes against|cannot be processed)"
    r"|^(?:很|非常)?(?:抱歉|对不起)|^我(?:无法|不能)|^申し訳|^죄송|^извините"
    r"|^(?:es )?tut mir leid|^(?:je suis )?désolé|^lo siento|^desculpe|^mi dispiace"
)
_OPENING_CHARS = 160
_SHORT_ANSWER_CHARS = 600
_LOOP_REPEATS = 5
_LOOP_CHARS = 300


@dataclass(frozen=True, slots=True)
class Verdict:
    text: str
    fault: str | None = None
    """An error code."""
    evidence: str = ""
    """Words that would clear the fault if the image itself showed them."""
    times: int = 1
    """How often it would have to show them."""

    def is_cleared_by(self, image_text: str) -> bool:
        evidence = _letters(self.evidence)
        return bool(evidence) and _letters(image_text).count(evidence) >= 0.6 * self.times


def judge(reply: Reply, kind: AnswerKind, may_be_brief: bool = False) -> Verdict:
    """`may_be_brief` is for the user's own prompt, to which one word can be the right answer."""
    if reply.finish in ("refused", "error"):
        return Verdict("", "refused" if reply.finish == "refused" else "bad_response")
    text = without_thoughts(clean(reply.text))
    if kind == "ocr" and (fence := _WHOLE_FENCE.fullmatch(text)):
        text = fence[1]
    if loop := _loop(text):
        return Verdict(text, "repetition", *loop)
    opening = _QUOTED.sub("", text.replace("’", "'")).lower().lstrip("*_# ")[:_OPENING_CHARS]
    # A long answer that opens with a caveat, such as not naming a person, is still an answer.
    if len(text) < _SHORT_ANSWER_CHARS or re.match(r"[^.]*(?:assist|help) with", opening):
        for pattern, fault in (_BLIND, "image_not_seen"), (_REFUSAL, "refused"):
            if match := pattern.search(opening):
                return Verdict(text, fault, opening[match.start() : match.end() + 12])
    words = re.findall(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_]+", text)
    if not words or (len(words) < 2 and kind == "describe" and not may_be_brief):
        return Verdict("", "empty_answer")
    return Verdict(text, "truncated" if reply.finish == "length" else None)


def without_thoughts(text: str) -> str:
    """Only leading reasoning goes: an image may show the same tags, opened in mid-text."""
    text = re.sub(r"<\|(?:begin|end)_of_box\|>", "", text)
    end, starts = _THOUGHT_END.search(text), _THOUGHT_START.match(text)
    if end and (starts or not _THOUGHT_START.search(text, 0, end.start())):
        text = text[end.end() :]
    elif starts:
        return ""
    return text.lstrip("\n").rstrip() if "\n" in text.strip() else text.strip()


def _loop(text: str) -> tuple[str, int] | None:
    """A stretch that comes again and again, and how often; a counter in it makes no difference."""
    sentences = [part.strip() for part in re.split(r"(?<=[.!?。])\s+|\n", text)]
    shapes = [re.sub(r"^\W*\d+[.)]\s", "", part) for part in sentences if _is_wordy(part)]
    if shapes:
        shape, times = Counter(shapes).most_common(1)[0]
        if times >= _LOOP_REPEATS and len(set(shapes)) < 0.5 * len(shapes):
            return shape, times
    for start in range(0, len(text) - _LOOP_CHARS + 1, _LOOP_CHARS // 2):
        window = text[start : start + _LOOP_CHARS]
        period = window.find(window[: _LOOP_CHARS // 2], 1)
        if 0 < period <= _LOOP_CHARS // _LOOP_REPEATS and window[period:] == window[:-period]:
            is_table_rule = not window.strip("-|: =_")
            if not is_table_rule:
                return window[:period], text.count(window[:period])
    return None


def _is_wordy(sentence: str) -> bool:
    return sum(map(str.isalnum, sentence)) > 15


def _letters(text: str) -> str:
    """Without case and punctuation, and without the upright strokes that OCR mixes up."""
    return re.sub(r"[\W_il1]", "", text.lower())
