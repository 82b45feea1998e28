"""What runs in the app's processes. It needs only LangGraph, since `--resume-with` runs it on another Python."""
