"""Find keys, tokens and passwords in text that OCR has read.

Scanners of source code want exact prefixes and lengths. Here a letter may be misread, an
underscore lost, a space added, and a token wrapped, so the patterns are our own.
"""

import re
from collections.abc import Iterator

from describe_batch.privacy.secret import Secret

_L = "[lI1|i]"
_JOINT = r"(?:\\?[_–—-]\s?|\s[_-]?\s?)"
# Each kind's prefix, and how many characters follow it at least.
_VENDORS = {
    "aws_access_key": (rf"A[KS]{_L}A", 16),
    "github_token": (rf"[gq]h[pousrPO0S]{_JOINT}|github{_JOINT}pat{_JOINT}", 36),
    "gitlab_token": (rf"g{_L}(?:pat{_JOINT}?|(?:rt|dt){_JOINT})", 20),
    "slack_token": (rf"(?i:x[o0]x[abeprs]|xapp){_JOINT}|hooks\.s{_L}ack\.com/services/", 40),
    "stripe_key": (rf"[sSr]k{_JOINT}?(?:[lI1|iJ]{_L}ve|test){_JOINT}?|whsec{_JOINT}", 24),
    "anthropic_key": (r"[sS]k-\s?ant-", 90),
    "openai_key": (r"[sS]k-", 32),
    "google_key": (rf"A{_L}{_L}?[zZ]a|ya29\.|G[O0]CSPX-", 35),
    "sendgrid_key": (r"SG\.", 66),
    "jwt": (r"ey\.? ?[J\]]", 60),
    "token": (
        rf"(?:npm|hf|shp[a-z]{{2}}|do[opr]_v1|gsk|lin_api){_JOINT}"
        rf"|pypi-|hv[sb]\.|xai-|dapi|\d{{8,10}}:AA",
        32,
    ),
}
_VENDOR = re.compile(
    "(?<![A-Za-z0-9])(?:"
    + "|".join(f"(?P<{k}>{prefix})" for k, (prefix, _) in _VENDORS.items())
    + ")"
)
_BODY = re.compile(r"[^\s\"'`,;<>“”]*[^\s\"'`,;<>“”.:)\]]")
_UNSPACED = re.compile(r"(?:(?!</)[^\s\"'`“”;])+(?<!,)")
_NO_PASSWORD = re.compile(r"[A-Z]+(?:_[A-Z]+)+|E(?:RR\w*)?[_-][A-Z\d_-]+|0x\w+|(?:/[\w.-]+){2,}")
_STANDS_ALONE = re.compile(
    r"[A-Za-z_.-]{3,}=[^=]|\[SECRET|\||--|\w+://|v?\d+\.\d|[\da-f]{8}-[\da-f]{4}-"
)
_NEXT = re.compile(rf"\.?\s+({_BODY.pattern})")
_PRIVATE_KEY = re.compile(
    rf"[-—–]{{0,10}} ?BEG{_L}N[A-Z ]{{0,20}}PR{_L}VATE\s?KEY[A-Z ]*[-—–]*"
    rf"(?:(?s:.{{1,8000}}?)END[A-Z ]{{0,20}}PR{_L}VATE\s?KEY[A-Z ]*[-—–]*"
    r"|(?:\s+\S*[\w+/=]{16}\S*)+)"
)
_IN_A_URL = re.compile(
    r"(?:: ?//?|:[/I]{2}|(?:-u|--user) [\"']?)[^\s:/@]* ?: ?([^\s/]+(?:\s[^\s/@]+)?)@(?= ?[\w\[])"
    r"|curl.{0,200} (?:-u|--user) [\"']?[\w.@-]+:([^\s\"']+)|\bmysql\w* .{0,200}?(?<= )-p(\S{4,})"
    r"|\b(?:sshpass +-p|(?:docker|podman|az|oc) login .{0,100}?(?<= )-p"
    r"|redis-cli .{0,100}?(?<= )-a) ?[\"']?([^\s\"']{4,})"
    r"|\bPIN[:=] ?(\d{4,8})\b"
    r"|://[\w.-]+:([^\s@/\d][^\s@]{3,40})@(?=\w)"
)
_SCHEME = re.compile(r"\b(?:[Bb]earer|BEARER|(?<=: )Basic|(?<=: )[Tt]oken)\s+")
_PASSWORD = (
    r"pa\s?ss\s?w[o0]r[dt]|passwd|pass\s?phrase|passcode|pwd|(?<=[_.])pass|(?<=_)pw"
    r"|\bpass(?=[:=] ?(?=\S*\d)(?=\S*[a-z]{3})\S{8})"
    r"|(?:wi-?fi|wlan|wpa[23]?|network(?: security)?|pre-?shared)[ _-]?key|\bpsk"
    r"|kennwort|contraseña|mot de passe|密码|密碼|パスワード"
)
_KEY = (
    r"secre[tf]|token|(?<=_)auth(?==)|sess(?:ion)?_?id(?==)|(?<=[?&])sig|-signature"
    rf"|(?:ap{_L}|access|secret|private|account|license|auth|shared|signing|encryption|master)"
    r"[ _-]?key(?:_base)?"
)
LABEL = re.compile(
    rf"(?<!\[)(?:(?P<password>{_PASSWORD})|(?P<token>{_KEY}))"
    r"(?P<suffix>(?:_[A-Za-z\d]+){1,2}(?= ?[:=])|\d(?=[:=])| ?\([\w .-]{2,20}\)(?=:))?(?![A-Za-z_])"
    r"(?: for \S+(?=:)| (?:for|of|on)(?: [\w.@-]+){1,3}?(?= is ))?[\"'”* ]*",
    re.I,
)
_SEPARATOR = re.compile(
    r"(?P<sign>(?:=>|:=|[:=：]|(?<=\w)>(?=\w)|(?<=_PASSWORD)-)(?!=)(?:\*\*(?=\s))?[ \t]*)?"
    # Only a sign is sure to assign. OCR also reads a colon as one of these.
    r"(?P<gap>(?:[;.,·'‘’–-]{1,2} )?\s*(?:is\s+|\|\s)?)(?P<quote>[\"'“`]?)"
)
_PLACEHOLDER = re.compile(
    r"[\W_xX]+|[$%<{\[(].*[%>}\])]|\$(?:[A-Z_]+|[a-z_]+)|\[SECRET.*|[\w.]+[(\[](?:.*[)\]],?)?"
    r"|(?:self|os|env|config|settings|args|process)\..*"
    r"|(?i:(?:your|my|the|new|old)[a-z_-]*(?:password|key|token|secret)[a-z_-]*"
    r"|password|passwd|secret|token|none|null|true|false|yes|string|hidden|empty"
    r"|required|optional|expired|invalid|incorrect|missing|changed?|updated"
    r"|reset|redacted|enabled|disabled|unchanged|never|show|weak|strong|valid|forgot|generate)\W?"
)
_ANOTHER_THING = re.compile(
    r"[A-Z]+(?:[_-][A-Z]+)*[_-]?\d{1,5}|[A-Z]+(?:_[A-Z]+)+|0x\w+|\w+://.*|[~.]?/[\w./-]+/.*"
    r"|[\w.+-]+@[\w-]+\.[a-z.]+|[\d.:/-]+[.:/-]\d+|\(?\d+[-+]?[A-Za-z-]*\)?"
)
_A_WORD = re.compile(r"\W*(?:(?:[A-Z]?[a-z]+|[A-Z]+)(?:\W+|$))+|\W*")
# Plain words after a label are a passphrase, unless they read as a sentence does.
_PHRASE = re.compile(
    r"(?i:(?:pass|recovery |seed )phrase(?:[:=]\s*|  +| \| )|password[:=] +)"
    r"((?:[a-z]{2,}[ -]){2,}[a-z]{2,})(?= *(?:\||$))",
    re.M,
)
_SPACED = re.compile(r"(?i:password)[:=] +([A-Za-z]+(?: [A-Za-z\d!#]+){1,3})(?= *(?:\||$))", re.M)
_OF_A_SENTENCE = re.compile(
    r"\b(?:an?|the|your?|my|is|are|was|be|has|to|of|for|in|on|at|by|or|and|not?|too|must|"
    r"enter|again|here|same|last|never|\w+(?<!e)ed|pass(?:word|phrase))\b"
)
# In characters:
_SHORTEST_PASSWORD = 6
_SHORTEST_TOKEN = 12
_SHORTEST_KEY = 20
_A_BROKEN_KEY = 120


def _roughly(cue: str) -> str:
    """A pattern for it with any one letter lost or misread, and with stray signs."""
    versions = ([*cue[:n], r"\w?", *cue[n + 1 :]] for n in range(len(cue)))
    return "|".join(r"[\W_]{0,2}".join(letters) for letters in versions)


_CUES = "sklive", "sktest", "glpat", "xoxb", "xoxp", "bearer", "secret", "accesskey", "apikey"
_CHANGES_CASE = re.compile(r"[a-z]\d*[A-Z]")
_MISREAD_CUE = re.compile(
    rf"(?<![a-z\d])(?:{'|'.join(map(_roughly, _CUES))})[\W_]{{0,5}}(?=[a-z\d])", re.I
)


def credentials_in(text: str) -> Iterator[Secret]:
    """Those that their shape gives away, or a label before them. They may overlap."""
    for match in _PRIVATE_KEY.finditer(text):
        yield Secret(*match.span(), "private_key")
    for match in _PHRASE.finditer(text):
        if not _OF_A_SENTENCE.search(match[1]):
            yield Secret(*match.span(1), "password")
    for match in _SPACED.finditer(text):
        if not (_OF_A_SENTENCE.search(match[1]) or all(map(_is_ordinary, match[1].split()))):
            yield Secret(*match.span(1), "password")
    for find in _of_vendors, _in_addresses, _after_schemes, _labelled, _after_misread_cues:
        yield from find(text)


def kind_of(label: re.Match[str]) -> str:
    return "password" if label["password"] else "token"


def value_at(text: str, start: int, kind: str, is_assigned: bool = False) -> Secret | None:
    """What stands at `start`, if it is a password or token. Unless assigned, it must look it."""
    is_password = kind == "password"
    if not (match := (_UNSPACED if is_password else _BODY).match(text, start)):
        return None
    # In some fonts, OCR sees a space at every few letters.
    line = text[start : start + _A_BROKEN_KEY].partition("\n")[0].rstrip(" |\"',;")
    is_broken = (
        is_assigned
        and _is_random(line.replace(" ", ""))
        and not re.search(r"[=:|]|\b[a-z]{4,}\b", line)
    )
    stop = _continued(text, max(match.end(), start + len(line) if is_broken else start))
    value, ends_line = (
        text[start:stop],
        not text[stop : stop + 80].partition("\n")[0].strip(" |\"',;"),
    )
    is_prose = not is_assigned and _is_ordinary(match[0]) and _OF_A_SENTENCE.fullmatch(match[0])
    is_a_cells_edge = not is_assigned and text[start - 1 : start + 1] == "\n|"
    if is_prose or is_a_cells_edge or _PLACEHOLDER.fullmatch(match[0]) or value.endswith(":"):
        return None
    if is_password and is_assigned:
        is_secret = len(value) > 3 and (
            ends_line or not _is_ordinary(value) or text[start - 1] in "=\"'"
        )
        is_secret &= not _NO_PASSWORD.fullmatch(match[0])
    else:
        shortest = _SHORTEST_PASSWORD if is_password else _SHORTEST_TOKEN
        opening = match[0] if len(match[0]) > 3 and not is_broken else "".join(value.split())
        is_secret = len(value) >= shortest and not _is_ordinary(opening)
        is_secret &= (
            is_assigned or _is_random(value) or (is_password and bool(re.search(r"\d", value)))
        )
    return Secret(start, stop, kind) if is_secret else None


def _of_vendors(text: str) -> Iterator[Secret]:
    for prefix in _VENDOR.finditer(text):
        kind, body = str(prefix.lastgroup), _BODY.match(text, prefix.end())
        least = _VENDORS[kind][1]
        stop = _continued(text, body.end() if body else prefix.end(), prefix.end() + least)
        rest = "".join(text[prefix.end() : stop].split())
        is_random = _is_random(rest) or _is_random(rest[-_SHORTEST_TOKEN:])  # after a long number
        if len(rest) >= min(0.75 * least, 20) and (is_random or kind == "aws_access_key"):
            yield Secret(prefix.start(), stop, kind)


def _in_addresses(text: str) -> Iterator[Secret]:
    for match in _IN_A_URL.finditer(text):
        group = match.lastindex or 1
        if not _PLACEHOLDER.fullmatch(match[group]) and not re.match(r"\d+\s", match[group]):
            yield Secret(*match.span(group), "password")


def _after_schemes(text: str) -> Iterator[Secret]:
    for scheme in _SCHEME.finditer(text):
        if (body := _BODY.match(text, scheme.end())) and not _PLACEHOLDER.fullmatch(body[0]):
            stop = _continued(text, body.end())
            if stop - body.start() >= _SHORTEST_TOKEN and _is_random(text[body.start() : stop]):
                yield Secret(body.start(), stop, "bearer_token")


def _labelled(text: str) -> Iterator[Secret]:
    for label in LABEL.finditer(text):
        between = _SEPARATOR.match(text, label.end())
        assert between
        # PASSWORD_PROD is one and PASSWORD_POLICY is none, so only the value can tell.
        is_assigned = bool(between["sign"]) and "\n" not in between["gap"] and not label["suffix"]
        if not (between[0] or label[0][-1] == " "):
            continue
        if secret := value_at(text, between.end(), kind_of(label), is_assigned):
            closing = text.find(between["quote"], secret.start, secret.start + 200)
            is_quoted = (
                between["quote"]
                and closing > secret.stop
                and "\n" not in text[secret.stop : closing]
            )
            yield secret._replace(stop=closing) if is_quoted else secret


def _after_misread_cues(text: str) -> Iterator[Secret]:
    """A weak cue is enough before what plainly is a key: long, random, and in both cases."""
    if not _CHANGES_CASE.search(text):  # the cues are slow to seek
        return
    for cue in _MISREAD_CUE.finditer(text):
        if "[SECRET" in text[max(cue.start() - 1, 0) : cue.end()]:
            continue
        if body := _BODY.match(text, cue.end()):
            key = text[body.start() : (stop := _continued(text, body.end()))]
            is_long = len("".join(key.split())) >= _SHORTEST_KEY
            if is_long and _CHANGES_CASE.search(key) and _is_random(key):
                yield Secret(body.start(), stop, "token")


def _continued(text: str, stop: int, expected: int = 0) -> int:
    """Past the spaces and line breaks in a secret, which is not over before `expected`."""
    while match := _NEXT.match(text, stop):
        piece, after = match[1], text[match.end() : match.end() + 1]
        if after == ":" or _STANDS_ALONE.match(piece):
            break
        is_missing = stop < expected and match.end() - len(match[0]) + len(piece) <= expected + 4
        is_a_tail = after in "\n\"'" and not re.fullmatch(r"[A-Z]?[a-z]{2,}|OK|\W+", piece)
        is_a_tail &= len(piece) < 8 and not _ANOTHER_THING.fullmatch(piece)
        if not (
            _is_random(piece)
            or is_a_tail
            or (is_missing and not piece[1:].islower())
            or (is_missing and len(piece) < 5 and not _starts_prose(text, match))
        ):
            break
        expected, stop = expected + len(match[0]) - len(piece), match.end()
    return stop


def _starts_prose(text: str, piece: re.Match[str]) -> bool:
    """As what follows a key that the screen has cut short: a word, with no more of a key after."""
    following = _NEXT.match(text, piece.end())
    goes_on = following and not _A_WORD.fullmatch(following[1])
    return bool(re.fullmatch(r"[A-Z]?[a-z]{3,}", piece[1])) and not goes_on


def _is_ordinary(value: str) -> bool:
    return bool(_A_WORD.fullmatch(value) or _ANOTHER_THING.fullmatch(value))


def _is_random(text: str) -> bool:
    """Words, codes and camel case change between kinds of character seldom."""
    if re.fullmatch(r"[a-z]+(?:[-_.](?:[a-z]+|\d{1,4}))+", text):
        return False
    runs = re.findall(r"[A-Z]?[a-z]{3,}|[a-z]+|[A-Z]+|\d+", text)
    return (
        len(runs) >= 3
        and len(runs) > sum(map(len, runs)) / 4.2
        and not _ANOTHER_THING.fullmatch(text)
    )
