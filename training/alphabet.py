"""What the recogniser can write. It is stored in the network's file."""

import string

from describe_batch.reader.recognition.signs import CJK, FOREIGN, UPSIDE_DOWN

_LOWER_CASE = (
    "àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿāăąćčďđēėęěğīįłľńňőœřśşšťūůűųźżžșț"
    "ơưạảấầẩẫậắằẳẵặẹẻẽếềểễệỉịĩọỏốồổỗộớờởỡợụủũứừửữựỳỷỹ"
)
LETTERS = _LOWER_CASE + _LOWER_CASE[:65].upper() + "ßıİ"
CURRENCIES = "$€£¥₩₺₹₱₽₫₪₴฿¢"
GREEK = "αβγδεζηθλμπστφψωΩΔΣ"
SIGNS = "±×÷≤≥≠≈°§©®™•·–—‘’“”«»‹›¿¡→←↑↓½¼¾⅓‰∞√⌘⇧⌥"
RAISED = dict(zip("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", strict=True))

ALPHABET = "".join(
    dict.fromkeys(
        f" {string.ascii_letters}{string.digits}{string.punctuation}{LETTERS}{CURRENCIES}{GREEK}"
        f"{SIGNS}{''.join(RAISED.values())}{CJK}{FOREIGN}{UPSIDE_DOWN}"
    )
)
"""Class 0 is the blank, so a character's class is its place here plus one."""
