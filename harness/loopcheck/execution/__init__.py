"""Plays one case against an engine and records it. Nothing here judges."""
