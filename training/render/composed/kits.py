"""How each design system marks up its controls, fields, buttons and tables."""

from typing import NamedTuple


class Kit(NamedTuple):
    """In a control's markup, `{on:X}` is X if it is on and `{off:X}` if not. `{id}` is its own."""

    checks: list[str]
    radios: list[str]
    switches: list[str]
    field: str = ""
    button: str = ""
    table: str = ""
    """These three are classes."""


def _input(type: str, classes: str = "", more: str = "") -> str:
    return f'<input id="{{id}}" type="{type}" class="{classes}" {more} {{on:checked}}>'


def _in(tag: str, classes: str, inner: str) -> str:
    return f'<{tag} class="{classes}" style="margin:0">{inner}</{tag}>'


def _plain(classes: str, type: str) -> str:
    return _input(type, classes, 'style="margin:0;float:none"')


def _fomantic(classes: str, type: str) -> str:
    return _in("div", f"ui fitted {classes} checkbox", _input(type) + "<label></label>")


def _spanned(classes: str, type: str, inner: str = "<span></span>", own: str = "") -> str:
    return _in("label", classes, _input(type, own) + inner)


def _windows() -> Kit:
    label = '<label for="{id}" style="height:13px"></label>'
    return Kit([_input("checkbox") + label], [_input("radio") + label], [], " ", " ")


def _onsen(name: str, type: str, variant: str) -> str:
    def classes(part: str) -> str:
        return f"{name}{part} {name}--{variant}{part}"

    inner = f'<div class="{classes("__checkmark")}"></div>'
    if name == "switch":
        inner = _in("div", classes("__toggle"), f'<div class="{classes("__handle")}"></div>')
    return _spanned(classes(""), type, inner, classes("__input"))


def _prefixed(name: str, state: str, inner: str) -> str:
    return f'<span class="{name} {{on:{state}}}" style="top:0"><span class="{inner}"></span></span>'


_SPECTRE, _BLUEPRINT = '<i class="form-icon"></i>', '<span class="bp5-control-indicator"></span>'
_TONES = "", "-primary", "-accent", "-success"
_IOS_AND_ANDROID = "ios", "material"
KITS = {
    "bootswatch": Kit(
        [_plain("form-check-input", "checkbox")],
        [_plain("form-check-input", "radio")],
        [f'<span class="form-switch p-0">{_plain("form-check-input", "checkbox")}</span>'],
        "form-control",
        "btn btn-primary btn-sm",
        "table",
    ),
    "uikit": Kit(
        [_plain("uk-checkbox", "checkbox")],
        [_plain("uk-radio", "radio")],
        [],
        "uk-input",
        "uk-button uk-button-default uk-button-small",
        "uk-table uk-table-divider",
    ),
    "fomantic": Kit(
        [_fomantic("", "checkbox")],
        [_fomantic("radio", "radio")],
        [_fomantic("toggle", "checkbox")],
        "",
        "ui small button",
        "ui celled unstackable table",
    ),
    "materialize": Kit(
        [_spanned("", "checkbox", '<span style="padding-left:22px"></span>', "filled-in")],
        [_spanned("", "radio", '<span style="padding-left:26px"></span>', "with-gap")],
        [
            _in(
                "div",
                "switch",
                _spanned("", "checkbox", '<span class="lever" style="margin:5px"></span>'),
            )
        ],
        " ",
        "btn",
        "striped",
    ),
    "spectre": Kit(
        [_spanned("form-checkbox", "checkbox", _SPECTRE)],
        [_spanned("form-radio", "radio", _SPECTRE)],
        [_spanned("form-switch", "checkbox", _SPECTRE)],
        "form-input",
        "btn",
        "table",
    ),
    "pico": Kit(
        [_plain("", "checkbox")],
        [_plain("", "radio")],
        [_input("checkbox", "", 'role="switch" style="margin:0"')],
        " ",
        "",
        " ",
    ),
    "beer": Kit(
        [_spanned("checkbox", "checkbox")],
        [_spanned("radio", "radio")],
        [_spanned("switch", "checkbox")],
        "",
        " ",
        "border",
    ),
    "windows-7": _windows(),
    "windows-xp": _windows(),
    "windows-98": _windows(),
    "daisy": Kit(
        [_plain(f"checkbox checkbox{tone}", "checkbox") for tone in _TONES],
        [_plain(f"radio radio{tone}", "radio") for tone in _TONES],
        [_plain(f"toggle toggle{tone}", "checkbox") for tone in _TONES],
        "input input-bordered",
        "btn",
        "table",
    ),
    "blueprint": Kit(
        [_spanned("bp5-control bp5-checkbox", "checkbox", _BLUEPRINT)],
        [_spanned("bp5-control bp5-radio", "radio", _BLUEPRINT)],
        [_spanned("bp5-control bp5-switch", "checkbox", _BLUEPRINT)],
        "bp5-input",
        "bp5-button",
        "bp5-html-table bp5-html-table-striped",
    ),
    "element": Kit(
        [_prefixed("el-checkbox__input", "is-checked", "el-checkbox__inner")],
        [_prefixed("el-radio__input", "is-checked", "el-radio__inner")],
        [_prefixed("el-switch", "is-checked", "el-switch__core")],
        "el-input__inner",
        "el-button el-button--small",
    ),
    "ant": Kit(
        [_prefixed("ant-checkbox", "ant-checkbox-checked", "ant-checkbox-inner")],
        [_prefixed("ant-radio", "ant-radio-checked", "ant-radio-inner")],
        [_prefixed("ant-switch", "ant-switch-checked", "ant-switch-handle")],
        "ant-input",
        "ant-btn",
    ),
    "onsen": Kit(
        [_onsen("checkbox", "checkbox", "material")],
        [_onsen("radio-button", "radio", "material")],
        [_onsen("switch", "checkbox", variant) for variant in _IOS_AND_ANDROID],
        "text-input text-input--underbar",
        "button",
    ),
}
