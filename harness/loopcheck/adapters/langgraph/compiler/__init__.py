"""Turns a workflow into Python source on LangGraph's public API, with nothing that the case does not use."""
