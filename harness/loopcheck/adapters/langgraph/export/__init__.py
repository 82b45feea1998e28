"""Writes a case as the script that a person would paste into a LangGraph issue."""
