"""`streamlit run app.py` serves the page and the API on one port."""

import sys

import streamlit as st

from agent.logs import log_to_terminal
from agent.runtime import Runtime
from agent.server import app_parts
from agent.settings import load_settings
from executors.errors import SaysoError

log_to_terminal()
try:
    runtime = Runtime(load_settings())
except SaysoError as error:
    sys.exit(f"sayso: {error}")
app = st.App(**app_parts(runtime))
