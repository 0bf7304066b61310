"""The sources of the material. A source is wholly in one split, so no score is of a seen style."""

from typing import Literal, NamedTuple

Split = Literal["train", "validation", "test"]
Maker = Literal["template", "kit", "genre", "django", "qt", "gtk", "drawio"]


class Source(NamedTuple):
    name: str
    maker: Maker
    pictures: int
    licence: str
    package: str = ""
    """From npm with its version, from GitHub with its commit, or from Debian."""
    files: str = ""
    """A pattern for the package's pages or style sheets."""
    split: Split = "train"


SOURCES = [
    Source("tabler", "template", 260, "MIT", "@tabler/preview@1.2.0", "dist/*.html"),
    Source("adminlte-3", "template", 140, "MIT", "admin-lte@3.2.0", "pages/*/*.html"),
    Source("adminlte-2", "template", 120, "MIT", "admin-lte@2.4.18", "pages/*/*.html"),
    Source(
        "gentelella", "template", 120, "MIT", "gentelella@1.4.0", "production/*.html", "validation"
    ),
    Source(
        "sb-admin-2", "template", 40, "MIT", "startbootstrap-sb-admin-2@4.1.4", "*.html", "test"
    ),
    Source(
        "argon",
        "template",
        40,
        "MIT",
        "@creative-tim-official/argon-dashboard-free@1.2.0",
        "examples/*.html",
    ),
    Source("black-dashboard", "template", 40, "MIT", "black-dashboard@1.0.0", "examples/*.html"),
    Source(
        "patternfly",
        "template",
        240,
        "MIT",
        "@patternfly/patternfly@6.7.0",
        "docs/demos/*/examples/*.md",
    ),
    Source("django-admin", "django", 120, "BSD-3-Clause"),
    Source("bootswatch", "kit", 420, "MIT", "bootswatch@5.3.8", "dist/*/bootstrap.min.css"),
    Source("uikit", "kit", 100, "MIT", "uikit@3.25.29", "dist/css/uikit.min.css"),
    Source(
        "fomantic", "kit", 120, "MIT", "fomantic-ui-css@2.9.4", "semantic.min.css", "validation"
    ),
    Source(
        "materialize", "kit", 120, "MIT", "materialize-css@1.0.0", "dist/css/materialize.min.css"
    ),
    Source("spectre", "kit", 60, "MIT", "spectre.css@0.5.9", "dist/spectre.min.css", "test"),
    Source("pico", "kit", 80, "MIT", "@picocss/pico@2.1.1", "css/pico.min.css", "validation"),
    Source("beer", "kit", 120, "MIT", "beercss@5.0.3", "dist/cdn/beer.min.css"),
    Source("windows-7", "kit", 160, "MIT", "7.css@0.21.1", "dist/7.css"),
    Source("windows-xp", "kit", 120, "MIT", "xp.css@0.3.0", "dist/XP.css"),
    Source("windows-98", "kit", 60, "MIT", "98.css@0.1.21", "dist/98.css"),
    Source("daisy", "kit", 100, "MIT", "daisyui@4.12.19", "dist/full.css"),
    Source(
        "blueprint", "kit", 100, "Apache-2.0", "@blueprintjs/core@5.9.1", "lib/css/blueprint.css"
    ),
    Source("element", "kit", 120, "MIT", "element-theme-chalk@2.15.14", "lib/index.css"),
    Source("ant", "kit", 140, "MIT", "antd@4.24.16", "dist/antd.min.css"),
    Source("onsen", "kit", 240, "Apache-2.0", "onsenui@2.12.9", "css/onsen-css-components.min.css"),
    Source("web", "genre", 1500, "ours"),
    Source("desktop", "genre", 800, "ours"),
    Source("phone", "genre", 500, "ours"),
    Source("dashboard", "genre", 600, "ours"),
    Source("terminal", "genre", 600, "ours"),
    Source("chart", "genre", 3000, "ours"),
    Source("settings", "genre", 800, "ours"),
    Source("controls", "genre", 700, "ours"),
    Source("board", "genre", 600, "ours"),
    Source("monitor", "genre", 200, "ours"),
    Source("specimen", "genre", 700, "ours"),
    Source("listing", "genre", 400, "ours"),
    Source("diagram", "genre", 1200, "ours"),
    Source("document", "genre", 500, "ours"),
    Source(
        "qbittorrent",
        "qt",
        170,
        "GPL-2.0-or-later",
        "qbittorrent/qBittorrent@0402289eaff722f6aaf80d3d6ad0f08405016d05",
    ),
    Source(
        "strawberry",
        "qt",
        260,
        "GPL-3.0-or-later",
        "strawberrymusicplayer/strawberry@56c61a668fa1c6bda7b588a04948068e5ec1d73c",
    ),
    Source(
        "mumble",
        "qt",
        120,
        "BSD-3-Clause",
        "mumble-voip/mumble@3616998b7859cb25a77439042bfbce77a65c7d1c",
        split="validation",
    ),
    Source(
        "smplayer",
        "qt",
        200,
        "GPL-2.0-or-later",
        "smplayer-dev/smplayer@725647918cddd221f242a183f05ac5170e31e7f2",
    ),
    Source(
        "quassel",
        "qt",
        200,
        "GPL-2.0-or-later",
        "quassel/quassel@c63fc1eecc4abc130b742ffc678b22f6a852f782",
    ),
    Source(
        "psi", "qt", 260, "GPL-2.0-or-later", "psi-im/psi@7c51cfd05855cb1dddfdd5ba96db8a9125a5e65c"
    ),
    Source(
        "qtractor",
        "qt",
        60,
        "GPL-2.0-or-later",
        "rncbc/qtractor@4bf02bf9fa60cb3976acb93b9556e0be129c31b2",
        split="test",
    ),
    Source("libreoffice", "gtk", 500, "MPL-2.0", "libreoffice-common"),
    Source("libreoffice-calc", "gtk", 160, "MPL-2.0", "libreoffice-calc"),
    Source("gramps", "gtk", 80, "GPL-2.0-or-later", "gramps", split="validation"),
    Source("virt-manager", "gtk", 80, "GPL-2.0-or-later", "virt-manager"),
]
