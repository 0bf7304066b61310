"""HTML pages with known text, one function per kind of layout."""

import random
import re
from html import escape, unescape

THINGS = ["voucher", "parcel", "ticket", "mailbox", "licence", "backup", "profile", "volume"]
TEAMS = ["dispatch", "archive", "pricing", "routing", "accounts", "mailer", "quota", "audit"]
CITIES = ["Genève", "São Paulo", "Tromsø", "Düsseldorf", "Perth", "Québec", "Lagos", "Córdoba"]
STATES = ["Open", "Closed", "On hold", "In review", "Failed"]
MENU = ["Home", "Inbox", "Projects", "Billing", "Audit log", "Members", "Integrations", "Help"]
ICONS = ["f015", "f013", "f007", "f0f3", "f002", "f07b", "f0e0", "f080", "f023", "f1f8"]
SENTENCES = [
    "Each {thing} is copied to the {team} queue before the nightly window closes.",
    "If the {thing} is older than {number} days, ask the team in {city} to approve it.",
    "Nobody should edit a {thing} while the {team} job is still running.",
    "We saw {number} slow requests from {team}, all of them for the same {thing}.",
    "Open the {thing} again and confirm that its owner matches the record in {city}.",
]
FOREIGN = [
    "Die Verbindung zum Server wurde unterbrochen, bitte später erneut versuchen.",
    "Non è stato possibile salvare le modifiche perché la sessione è scaduta.",
    "La pièce jointe dépasse la taille autorisée pour cette boîte.",
    "上传失败，文件大小超过限制",
    "パスワードの有効期限が切れました",
]


class Page:
    """Writes random content and remembers the facts and table rows that it wrote."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        self.facts, self.rows = [], []

    def fact(self, text):
        self.facts.append(text)
        return f'<span style="white-space:nowrap">{escape(text)}</span>'

    def code(self):
        return self.fact(f"E_{self.pick(THINGS).upper()}_{self.random.randint(100, 9999)}")

    def key(self):
        return self.fact(f"{self.pick(TEAMS)[:3]}-{self.random.getrandbits(36):09x}")

    def amount(self):
        return self.fact(f"{self.pick('$€')}{self.random.uniform(1, 9000):,.2f}")

    def address(self):
        parts = [self.random.randint(0, 255) for _ in range(3)]
        return self.fact("10.{}.{}.{}:8443".format(*parts))

    def path(self):
        return self.fact(f"/opt/{self.pick(TEAMS)}/lib/{self.pick(THINGS)}_store.js")

    def prose(self, sentences=1):
        return " ".join(
            self.pick(SENTENCES).format(
                thing=self.pick(THINGS),
                team=self.pick(TEAMS),
                city=self.pick(CITIES),
                number=self.random.randint(2, 400),
            )
            for _ in range(sentences)
        )

    def title(self):
        return f"{self.pick(TEAMS).title()} {self.pick(THINGS)}s"

    def icon(self):
        return f'<i style="font:1em FontAwesome;margin-right:.7em">&#x{self.pick(ICONS)};</i>'

    def row(self, *cells, tag="td"):
        if tag == "td":
            self.rows.append([plain(cell).strip() for cell in cells])
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

    def table(self, count=6, style=None):
        style = style or self.pick(["ruled", "grid", "zebra", "bare"])
        rows = self.row("Key", "Office", "Items", "State", "Total", tag="th")
        for _ in range(count):
            items = str(self.random.randint(0, 14))
            rows += self.row(self.key(), self.pick(CITIES), items, self.pick(STATES), self.amount())
        return f'<table class="{style} amounts">{rows}</table>'

    def beside_menu(self, body):
        shade = self.pick(["background:var(--panel)", "border-right:1px solid var(--line)", ""])
        items = "".join(
            f'<div style="padding:.5em 1em;{"background:var(--line)" * (index == 2)}">'
            f"{self.icon()}{name}</div>"
            for index, name in enumerate(MENU)
        )
        return (
            f'<div style="display:flex;min-height:100vh"><nav style="flex:0 0 13em;{shade}">{items}'
            f'</nav><main style="flex:1">{body}</main></div>'
        )


def plain(html):
    """The visible text of a fragment, in document order."""
    text = re.sub(r"</?(span|b|i)\b[^>]*>", "", html)
    text = unescape(re.sub(r"<[^>]+>", "\n", text))
    return re.sub(r"\s*\n\s*", "\n", re.sub("[\uf000-\uf8ff]", "", text))


def across(parts, gap=1):
    cells = "".join(f'<div style="flex:1">{part}</div>' for part in parts)
    return f'<div style="display:flex;gap:{gap}em">{cells}</div>'


def terminal(page):
    lines = [f"$ node {page.path()} --verbose"]
    for _ in range(5):
        level = page.pick(["INFO ", "WARN ", "DEBUG"])
        lines.append(f"[{level}] lease {page.key()} renewed by {page.address()}")
    lines.append(f"TypeError: cannot read {page.code()} of undefined")
    lines += [f"    at load ({page.path()}:{page.random.randint(1, 900)})" for _ in range(3)]
    return '<main><pre class="dark">' + "\n".join(lines) + "</pre></main>"


def editor(page):
    source = []
    for _ in range(3):
        thing = page.pick(THINGS)
        source += [
            f"function {page.fact(f'renew_{thing}')}(id, ttl = {page.random.randint(1, 99)}) {{",
            f"  const found = cache.get(id) || load(&quot;{page.key()}&quot;);",
            "  if (!found) {",
            f"    throw new Error('{page.code()}');",
            "  }",
            "  return found.items[0];",
            "}",
        ]
    numbered = [
        f'<span style="opacity:.55">{number:>3}</span>   {line}'
        for number, line in enumerate(source, 1)
    ]
    return page.beside_menu("<pre>" + "\n".join(numbered) + "</pre>")


def table(page):
    return page.beside_menu(f"<h2>{page.title()}</h2><p>{page.prose()}</p>{page.table(9)}")


def wrapped(page):
    rows = page.row("Code", "Meaning", "Owner", tag="th") + "".join(
        page.row(page.code(), page.prose(page.pick([1, 2])), page.pick(TEAMS)) for _ in range(5)
    )
    style = page.pick(["ruled", "grid", "zebra"])
    return f'<main><h2>{page.title()}</h2><table class="{style}">{rows}</table></main>'


def details(page):
    values = {"Request": page.key, "Host": page.address, "Balance": page.amount, "Code": page.code}
    rows = "".join(page.row(label, value()) for label, value in values.items())
    return page.beside_menu(
        f'<h2>{page.title()}</h2><table style="width:32em">{rows}</table><p>{page.prose(4)}</p>'
    )


def form(page):
    def field(label, value):
        page.rows.append([label, plain(value)])
        return f'<div style="margin-top:1em">{label}</div><div class="field">{value}</div>'

    return (
        f'<main style="max-width:46em"><h2>Edit {page.pick(THINGS)}</h2>'
        + across([field("Account key", page.key()), field("Office", page.pick(CITIES))])
        + across([field("Proxy address", page.address()), field("Monthly cap", page.amount())])
        + field("Script", page.path())
        + f'<p style="color:#d33">Error {page.code()}: the proxy did not answer.</p>'
        + "<button>Apply</button> <button>Discard changes</button></main>"
    )


def dashboard(page):
    cards, style = [], page.pick(["card", "card", ""])
    for label in ["Revenue", "Refunds issued", "Average basket", "Credit left"]:
        value = page.amount()
        page.rows.append([label, plain(value)])
        cards.append(
            f'<div class="{style}"><div>{label}</div>'
            f'<div style="font-size:1.7em">{value}</div></div>'
        )
    bars = ""
    for day in ["Mon", "Tue", "Wed", "Thu", "Fri"]:
        height = page.random.randint(20, 170)
        bars += (
            f'<div style="flex:1;text-align:center">{height}'
            f'<div style="height:{height}px;background:#2a9d8f"></div>{day}</div>'
        )
    return page.beside_menu(
        f"<h2>{page.title()}</h2>{across(cards)}<h3>Tickets per day</h3>"
        f'<div style="display:flex;gap:2em;align-items:end">{bars}</div>'
    )


def board(page):
    lanes = [
        f"<h3>{state}</h3>"
        + "".join(
            f'<div class="card"><b>{page.key()}</b><div>{page.prose()}</div></div>'
            for _ in range(page.random.randint(1, 3))
        )
        for state in STATES[:4]
    ]
    return f"<main><h2>{page.title()}</h2>{across(lanes)}</main>"


def panels(page):
    left = f'<div class="card"><h3>{page.title()}</h3>{page.table(4)}</div>'
    inner = (
        f'<div class="card"><b>Last failure</b><div>{page.code()} on {page.address()}</div></div>'
    )
    right = f'<div class="card"><h3>Notes</h3><p>{page.prose(3)}</p>{inner}</div>'
    return f"<main><h2>Overview</h2>{across([left, right])}<p>{page.prose(2)}</p></main>"


def article(page):
    picture = (
        '<div style="height:9em;background:radial-gradient(circle at 30% 40%,#fd5,#0000 25%),'
        'repeating-conic-gradient(from 20deg at 70% 130%,#254,#8bd 9deg,#963 17deg)"></div>'
    )
    columns = [
        f"<h3>{page.title()}</h3><p>{page.prose(3)} Quote {page.code()} when you call.</p>"
        f"{picture * (index == 1)}<p>{page.prose(2)}</p>"
        for index in range(page.pick([2, 3]))
    ]
    return f"<main><h1>Field notes for the support desk</h1>{across(columns, 2.5)}</main>"


def receipt(page):
    rows = "".join(page.row(f"{thing.title()} fee", page.amount()) for thing in THINGS[:6])
    return (
        '<main style="width:24em;font-family:var(--mono)"><h3 style="text-align:center">'
        f'Harbour Supplies</h3><div>Receipt {page.key()}</div><table class="amounts">{rows}'
        f"{page.row('TOTAL', page.amount())}</table><p>Thank you for your visit</p></main>"
    )


def dialog(page):
    notes = "".join(f"<p>{line}</p>" for line in page.random.sample(FOREIGN, 3))
    return (
        f'<div class="card" style="margin:5em auto;width:42em"><h3>{page.icon()}Upload failed</h3>'
        f"{notes}<p>Reference {page.key()}, code {page.code()}</p><button>Close</button></div>"
    )


def letter(page):
    return (
        f'<main style="padding:4em"><h2>Statement {page.key()}</h2><p>{page.prose(4)}</p>'
        f"{page.table(4, 'ruled')}<p>{page.prose(3)} Quote {page.code()} in any reply.</p></main>"
    )


SCREENS = [
    terminal, editor, table, wrapped, details, form, dashboard, board, panels, article, receipt,
    dialog,
]  # fmt: skip
