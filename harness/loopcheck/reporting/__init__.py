"""Turns findings and reports into text and files."""
