import streamlit as st

from agent.runtime import Runtime


def show_page(runtime: Runtime) -> None:
    st.title("Sayso")
