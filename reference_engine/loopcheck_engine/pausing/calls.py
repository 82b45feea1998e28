"""The `appModule` and `pluginModule` nodes: a child app with variables of its own."""

from ..frame import Frame, ValueScope, Visit
from ..program import Node
from ..scheduler import begin
from ..variables import initial_variables
from .snapshot import ContainerPause


def child_frame(frame: Frame, node: Node) -> Frame:
    app = frame.request.engine.program.apps[node.app_id]
    return Frame(frame.request, app, ValueScope({}, frame.scope.system), frame, node)


class Calls:
    def start(self, frame: Frame, node: Node) -> Visit:
        arguments = node.plan.arguments(frame.scope)
        child, first_reply = child_frame(frame, node), len(frame.request.replies)
        child.row, child.given = frame.request.new_id(), arguments
        child.scope.variables = initial_variables(child.workflow, {}, arguments)
        begin(child, child.workflow.entries)
        return self.end(child, node, "", first_reply)

    def resume(self, frame: Frame, node: Node, pause: ContainerPause) -> Visit:
        levels = frame.request.engine.seams.levels
        child, first_reply = child_frame(frame, node), len(frame.request.replies)
        levels.restore_body(child, pause["bodies"][0])
        levels.resume(child)
        return self.end(child, node, pause["text"], first_reply)

    def end(self, child: Frame, node: Node, earlier_text: str, first_reply: int) -> Visit:
        text = ""
        # Kept only if it can be read, since it grows with every reply.
        if "answerText" in node.slots:
            text = earlier_text + "".join(["\n" + reply for reply in child.request.replies[first_reply:]])
        if child.paused:
            return Visit(child.row, child.points, pause=self.save(child, node, text))
        if node.kind == "appModule":
            return Visit(child.row, child.points, {"answerText": text})
        return Visit(child.row, child.points, child.result[0] if child.result else {})

    def save(self, child: Frame, node: Node, text: str) -> ContainerPause:
        # Nothing outside holds a child's variables, so all of them are saved as its changes.
        child.scope.changed_variables = child.scope.variables
        saved = child.request.engine.seams.levels.save_body(child)
        return {"type": "childrenInteractive", "node": node.id, "row": saved["row"], "bodies": [saved], "text": text}
