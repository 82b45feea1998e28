"""The audit of a LangGraph app. The modules here judge, and run none of its code; those in `inside/` run it."""
