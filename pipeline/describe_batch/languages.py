"""The names that --language accepts. A misspelt one would otherwise be paid for in every call."""

import difflib

from describe_batch.errors import SetupError

_TABLE = """
af Afrikaans, sq Albanian, am Amharic, ar Arabic, hy Armenian, az Azerbaijani, eu Basque,
be Belarusian, bn Bengali, bs Bosnian, bg Bulgarian, my Burmese, ca Catalan, zh Chinese,
zh-cn Simplified Chinese, zh-tw Traditional Chinese, hr Croatian, cs Czech, da Danish, nl Dutch,
en English, et Estonian, tl Filipino, fi Finnish, fr French, gl Galician, ka Georgian, de German,
el Greek, gu Gujarati, ha Hausa, he Hebrew, hi Hindi, hu Hungarian, is Icelandic, id Indonesian,
ga Irish, it Italian, ja Japanese, kn Kannada, kk Kazakh, km Khmer, ko Korean, lo Lao, lv Latvian,
lt Lithuanian, mk Macedonian, ms Malay, ml Malayalam, mt Maltese, mr Marathi, mn Mongolian,
ne Nepali, no Norwegian, fa Persian, pl Polish, pt Portuguese, pt-br Brazilian Portuguese,
pa Punjabi, ro Romanian, ru Russian, sr Serbian, si Sinhala, sk Slovak, sl Slovenian, so Somali,
es Spanish, sw Swahili, sv Swedish, ta Tamil, te Telugu, th Thai, tr Turkish, uk Ukrainian,
ur Urdu, uz Uzbek, vi Vietnamese, cy Welsh, yo Yoruba, zu Zulu
"""
_BY_CODE = dict(entry.strip().split(" ", 1) for entry in _TABLE.split(","))
_NAMES = _BY_CODE | {name.lower(): name for name in _BY_CODE.values()}


def language_name(given: str) -> str:
    """The English name for a name or a code such as `de` or `pt_BR`."""
    wanted = given.strip().lower().replace("_", "-")
    if name := _NAMES.get(wanted) or _BY_CODE.get(wanted.partition("-")[0]):
        return name
    likely = difflib.get_close_matches(wanted, _NAMES, 1)
    advice = (
        f"Did you mean {_NAMES[likely[0]]}?" if likely else "Give its English name or ISO code."
    )
    raise SetupError(f"--language does not know the language {given!r}. {advice}")
