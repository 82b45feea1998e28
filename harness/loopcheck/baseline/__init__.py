"""Tells new bugs from old ones, by a folder of known bugs or by a second build."""
