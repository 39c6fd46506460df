"""Colours, shapes and the logo. Fonts are the ones that ship inside Streamlit."""

from functools import cache
from importlib.resources import files

import streamlit as st

_SHAPES = {
    "baseRadius": "0.75rem",
    "buttonRadius": "0.6rem",
    "baseFontSize": 16,
    "codeFontSize": "0.82rem",
    "headingFontSizes": ["1.9rem", "1.45rem", "1.15rem", "1rem", "1rem", "1rem"],
    "showWidgetBorder": True,
    "showSidebarBorder": True,
}
# assets/page.css has the colours of what Streamlit does not draw.
_LIGHT_AND_DARK = {
    "primaryColor": ("#0f766e", "#12857a"),
    "backgroundColor": ("#f8f7f3", "#121615"),
    "secondaryBackgroundColor": ("#ffffff", "#1b2120"),
    "textColor": ("#1d2624", "#e6ebe9"),
    "borderColor": ("#dfddd4", "#2e3836"),
    "linkColor": ("#0f766e", "#5fd4c4"),
    "codeBackgroundColor": ("#f5f4ef", "#141918"),
    "sidebar.backgroundColor": ("#efede6", "#0d100f"),
    "sidebar.secondaryBackgroundColor": ("#ffffff", "#1b2120"),
}
THEME_OPTIONS: dict[str, object] = {
    **{f"theme.{name}": value for name, value in _SHAPES.items()},
    **{f"theme.light.{name}": light for name, (light, _) in _LIGHT_AND_DARK.items()},
    **{f"theme.dark.{name}": dark for name, (_, dark) in _LIGHT_AND_DARK.items()},
}
SIDEBAR_PIXELS = 380


@cache
def asset(name: str) -> str:
    return (files("agent.ui") / "assets" / name).read_text(encoding="utf-8")


def apply_theme() -> None:
    # A Material icon here would be fetched from Google.
    st.set_page_config("Sayso", asset("icon.svg"), "wide", SIDEBAR_PIXELS)
    st.logo(asset("logo.svg"), size="large")
    st.html(f"<style>{asset('page.css')}</style>")
