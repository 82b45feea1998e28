"""From an examined case to a script that shows its bug, and a page for the engine's issue tracker."""

from loopcheck.reporting.export.handover import export_examined, reproduction_of
from loopcheck.reporting.export.page import issue_page
from loopcheck.reporting.export.script import TriedScript, tried_script

__all__ = ["TriedScript", "export_examined", "issue_page", "reproduction_of", "tried_script"]
