"""How many secrets are masked whole: `secrets_caught.py FONTS [CORPUS...]`. SEED=N draws others.

It draws screenshots in the fonts under FONTS. Each CORPUS has none, so its warnings are false.
"""

import base64
import json
import os
import string
import sys
import tempfile
import textwrap
from difflib import SequenceMatcher
from pathlib import Path
from random import Random

from PIL import Image, ImageDraw, ImageFont
from stdnum import iban, luhn

from measuring import COMMAND, images_of, measured, print_header, print_row, read_jsonl

IMAGES = 300
LEAK = 6  # so many characters of a secret in a row, or all of a shorter one
MIXED, CAPITALS = string.ascii_letters + string.digits, string.ascii_uppercase + "234567"
THEMES = [
    ("white", "black"),
    ("#1e1e1e", "#d4d4d4"),
    ("#f6f8fa", "#57606a"),
    ("#002b36", "#93a1a1"),
]


def case(dice):
    """A kind, a line with `{}` for the secret, a prefix that is no secret, and the rest."""

    def of(count, characters=MIXED):
        return "".join(dice.choices(characters, k=count))

    word = dice.choice(["Winter", "hunter", "Tr0ub", "blueSky", "s3cret"])
    password = f"{word}{of(3, string.digits)}{dice.choice('!#$%*')}{of(3)}"
    header = base64.urlsafe_b64encode(json.dumps({"alg": of(5)}).encode()).decode().strip("=")
    card = dice.choice("45") + dice.choice("12345") + of(13, string.digits)
    card += luhn.calc_check_digit(card)
    account = dice.choice([f"DE00{of(18, string.digits)}", f"GB00NWBK{of(14, string.digits)}"])
    account = account[:2] + iban.calc_check_digits(account) + account[4:]
    social = f"{dice.randint(100, 665)}-{dice.randint(10, 99)}-{dice.randint(1000, 9999)}"
    return dice.choice(
        [
            ("card", "Charged to {} on Monday", "", " ".join(textwrap.wrap(card, 4))),
            ("card", "Card number: {}", "", card),
            ("card", "CVV: {}", "", str(dice.randint(100, 499))),
            ("iban", "Refund to {}", "", iban.format(account)),
            ("iban", "IBAN: {}", "", account),
            ("national id", "SSN: {}", "", social),
            ("labelled", f"user{of(3, string.digits)} password: {{}}", "", f"Xk{of(12)}"),
            ("vendor", "Using key {} for this region", "AKIA", of(16, CAPITALS)),
            ("vendor", "remote: rejected {}", "ghp_", of(36)),
            ("vendor", "Copy it now: {}", "glpat-", of(20)),
            ("vendor", "{}", "xoxb-", f"{of(12, string.digits)}-{of(12, string.digits)}-{of(24)}"),
            ("vendor", 'client = Stripe("{}")', "sk_live_", of(24)),
            ("vendor", "Incorrect key provided: {}", "sk-proj-", of(64)),
            ("vendor", "GET /maps?k={}", "AIza", of(35)),
            ("vendor", "cookie {}", "", f"{header}.{of(48)}.{of(43)}"),
            ("bearer", "Authorization: Bearer {}", "", of(40)),
            ("address", "postgres://admin:{}@db.example.com:5432/app", "", of(12)),
            ("labelled", "Password: {}", "", password),
            ("labelled", "DB_PASSWORD={}", "", password),
            ("labelled", '"client_secret": "{}",', "", of(32)),
            ("labelled", "aws_secret_access_key = {}", "", of(40, MIXED + "/+")),
            ("labelled", "Password\n{}", "", password),
            (
                "private key",
                "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
                "",
                of(150, MIXED + "/+"),
            ),
        ]
    )


def draw(path, line, font, dice):
    lines = ["Deployment settings for the billing service"]
    for part in line.split("\n"):
        lines += textwrap.wrap(part, dice.choice([44, 64, 120]), break_on_hyphens=False)
    lines += ["", "The last check ended with ERR_QUOTA_507."]
    size, (paper, ink) = dice.choice([12, 13, 14, 15, 16, 18, 22, 28]), dice.choice(THEMES)
    face = ImageFont.truetype(font, size)
    width = round(max(map(face.getlength, lines))) + 40
    pen = ImageDraw.Draw(
        image := Image.new("RGB", (width, round(size * 1.6 * len(lines)) + 40), paper)
    )
    for number, text in enumerate(lines):
        pen.text((20, 20 + number * size * 1.6), text, ink, face)
    image.save(path, quality=85)


def rows_of(images, *flags):
    with tempfile.TemporaryDirectory() as output:
        measured(COMMAND, images, "-o", output, "--max-failures", "100%", *flags)
        return read_jsonl(f"{output}/results.jsonl")


def main(fonts, corpora, seed):
    dice, cases = Random(seed), []
    files = sorted(
        p for p in fonts.rglob("*") if p.name.endswith(("latin-400-normal.woff", "Regular.ttf"))
    )
    files = [path for path in files if not path.name.startswith("dseg")]  # segment displays
    with tempfile.TemporaryDirectory() as folder:
        for number in range(IMAGES):
            kind, line, prefix, secret = case(dice)
            path = Path(folder, f"{number:03}.{dice.choice(['png', 'png', 'jpg'])}")
            draw(path, line.replace("{}", prefix + secret), dice.choice(files), dice)
            cases.append((kind, secret))
        rows = rows_of(folder)
    caught = {}
    for (kind, secret), row in zip(cases, rows, strict=True):
        said = f"{row['text']} {row['warnings']}"
        leaked = SequenceMatcher(None, secret, said, False).find_longest_match().size >= min(
            LEAK, len(secret)
        )
        is_caught = "[SECRET:" in said and not leaked
        caught.setdefault(kind, []).append(is_caught)
        if not is_caught:
            print(f"Missed {secret}: {row['ocr_text']!r}")
    print_header(f"In {len(files)} fonts", "Images", "Masked whole")
    for kind, outcomes in (caught | {"all": [c for own in caught.values() for c in own]}).items():
        print_row(kind, len(outcomes), f"{sum(outcomes) / len(outcomes):.3f}")
    for corpus in corpora:
        rows = rows_of(images_of(corpus))
        warned = [row["source"] for row in rows if "secret_found" in str(row["warnings"])]
        print(f"{corpus.name}: {len(warned)} of {len(rows)} have a warning", *warned)


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])), int(os.environ.get("SEED", 1)))
