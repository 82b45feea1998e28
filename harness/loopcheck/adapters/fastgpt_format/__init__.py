"""FastGPT's workflow format, shared by the reference adapter and the HTTP adapter."""
