"""`streamlit run app.py` serves the page and the API on one port."""

import streamlit as st

from agent.logs import log_to_terminal
from agent.runtime import Runtime
from agent.server import app_parts
from agent.settings import load_settings

log_to_terminal()
app = st.App(**app_parts(Runtime(load_settings())))
