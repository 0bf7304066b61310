"""Render `sample_data/` and `tests/data/scripts/`.

Needs Chromium, and the Liberation, DejaVu and Noto fonts.
"""

import shutil
from pathlib import Path
from random import Random

from PIL import ImageDraw, ImageFont

from make_corpus import LIGHT, photograph, render

ROOT = Path(__file__).parents[2]
STYLE = f"{LIGHT};--mono:'DejaVu Sans Mono';font:15px/1.45 'Liberation Sans'"

TERMINAL = """<pre class=dark style="margin:0;height:100vh">$ billing sync --region eu-west-1
Traceback (most recent call last):
  File "/srv/billing/sync.py", line 88, in push_invoices
    reply = client.post(batch, timeout=30)
ConnectionError: ERR_TOKEN_8843 at 10.2.3.4:5432</pre>"""
FIELDS = {
    "Endpoint URL": "https://shop.example.com/hooks/orders",
    "Contact": "oncall@example.org",
    "Signing key": "whk_7f3a91c2e0",
}
INVOICES = [
    ("Invoice", "City", "Amount", "Status"),
    ("inv_20931", "Zürich", "1,280.00", "Paid"),
    ("inv_20932", "Lisbon", "342.75", "Overdue"),
    ("inv_20933", "Osaka", "9,018.40", "Paid"),
    ("inv_20934", "Bogotá", "76.20", "Draft"),
]
FIGURES = {"Error rate": "3.2%", "Median latency": "41 ms", "Open tickets": "128"}
BARS = {"Mon": 120, "Tue": 185, "Wed": 412, "Thu": 240, "Fri": 96}
OPTIONS = {
    "Daily digest": "checked",
    "Mention alerts": "checked",
    "Webhook retries": "",
    "Audit export": "",
}
LETTER = """<main style="padding:3em"><h2>Delivery note DN-58214</h2>
<p>Three of the four parcels reached the depot in Malmö on Monday. The fourth was damaged in transit
and has been sent back to the supplier.</p>
<p>Please quote the reference RET_5521 in any reply.</p></main>"""
SCRIPTS = {
    "german-italian": "Die Datei konnte nicht geöffnet werden. Prüfen Sie die Größe."
    "<p>La città non è più disponibile per la consegna.",
    "russian": "Ошибка подключения к серверу"
    "<p>Не удалось сохранить файл. Повторите попытку позже.<p>Code E_DISK_4410",
    "arabic": "تعذر الاتصال بالخادم في الوقت المحدد"
    "<p>يرجى المحاولة مرة أخرى لاحقا<p>Code E_DISK_4410",
    "korean": "서버에 연결할 수 없습니다<p>잠시 후 다시 시도해 주세요<p>Code E_DISK_4410",
    "greek": "Η σύνδεση με τον διακομιστή απέτυχε<p>Δοκιμάστε ξανά αργότερα<p>Code E_DISK_4410",
    "hebrew": "החיבור לשרת נכשל<p>נסה שוב מאוחר יותר<p>Code E_DISK_4410",
    "thai": "ไม่สามารถเชื่อมต่อได้<p>กรุณาลองใหม่อีกครั้ง<p>Code E_DISK_4410",
    "hindi": "सर्वर से संपर्क नहीं हो सका<p>कृपया बाद में प्रयास करें<p>Code E_DISK_4410",
    "russian-only": "Ошибка подключения к серверу",
}


def form():
    fields = "".join(
        f"<p>{label}<div class=field style='width:26em;margin-top:-.7em'>{value}</div>"
        for label, value in FIELDS.items()
    )
    error = "<p style='color:#c02b2b'>Error E_HOOK_2106: the endpoint did not answer."
    return f"<main><h2>Webhook settings</h2>{fields}{error}<p><button>Save changes</button></main>"


def table():
    rows = "".join(
        "<tr>" + "".join(f"<{'td' if n else 'th'}>{cell}" for cell in row)
        for n, row in enumerate(INVOICES)
    )
    return f"<main><h2>Invoices</h2><table class=ruled>{rows}</table></main>"


def chart():
    cards = "".join(
        f"<div class=card style='flex:1'>{name}<div style='font-size:28px'>{value}</div></div>"
        for name, value in FIGURES.items()
    )
    bars = "".join(
        f"<div style='flex:1'>{n}"
        f"<div style='height:{n // 3}px;background:#2563eb'></div>{day}</div>"
        for day, n in BARS.items()
    )
    row = "<div style='display:flex;gap:1em;align-items:end;{}'>{}</div>".format
    return (
        f"<main><h2>Checkout health</h2>{row('', cards)}"
        f"<h4>Failed requests per day</h4>{row('text-align:center', bars)}</main>"
    )


def diagram():
    places = {"Checkout": (40, 50), "Payment<br>gateway": (300, 50), "Ledger": (560, 50)}
    boxes = "".join(
        f"<div class=card style='position:absolute;left:{x}px;top:{y}px;width:150px;height:64px;"
        "box-sizing:border-box;margin:0;padding:0;display:grid;place-content:center;"
        f"text-align:center;border:2px solid #2563eb;background:#eff6ff'>{name}</div>"
        for name, (x, y) in (places | {"Retry queue": (300, 210)}).items()
    )
    arrows = {"M190,82H297": (245, 72, "charge"), "M450,82H557": (505, 72, "settled")}
    arrows["M375,114V207"] = 410, 165, "timeout"
    lines = "".join(
        f"<path d='{path}' stroke='#333' stroke-width='1.5' marker-end='url(#head)'/>"
        f"<text x={x} y={y} text-anchor=middle font-size=13>{label}</text>"
        for path, (x, y, label) in arrows.items()
    )
    head = "<marker id=head refX=7 refY=4 markerWidth=8 markerHeight=8 orient=auto>"
    return f"{boxes}<svg width=760 height=320>{head}<path d='M0,0L8,4L0,8z'/></marker>{lines}</svg>"


def marked():
    options = "".join(
        f"<p><label><input type=checkbox {state}> {name}</label>" for name, state in OPTIONS.items()
    )
    image = render(f"<main><h2>Notifications</h2>{options}</main>", STYLE, (760, 800))
    pen = ImageDraw.Draw(image)
    pen.line((330, 215, 200, 170), "red", 4)
    pen.polygon([(186, 165), (212, 163), (205, 183)], "red")
    pen.text((340, 208), "turn this on", "red", ImageFont.load_default(18))
    return image.crop((0, 0, 760, 270))


if __name__ == "__main__":
    screens, scripts = ROOT / "sample_data" / "screens", ROOT / "tests" / "data" / "scripts"
    pages = {
        "terminal-error": (TERMINAL, 200),
        "form": (form(), 440),
        "table": (table(), 300),
        "chart": (chart(), 460),
        "diagram": (diagram(), 320),
    }
    for name, (body, height) in pages.items():
        render(body, STYLE, (760, 800)).crop((0, 0, 760, height)).save(
            screens / f"{name}.png", optimize=True
        )
    marked().save(screens / "marked.png", optimize=True)
    shutil.copy(screens / "terminal-error.png", screens / "terminal-error-copy.png")
    photograph(render(LETTER, STYLE, (600, 500), 1.5), Random(3), 0).save(
        screens / "scan.jpg", quality=70
    )
    scripts.mkdir(exist_ok=True)
    for name, text in SCRIPTS.items():
        render(f"<main>{text}</main>", STYLE, (600, 400)).crop((0, 0, 600, 140)).save(
            scripts / f"{name}.png", optimize=True
        )
