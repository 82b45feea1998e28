"""Runs jobs in this very process: for debuggers, and for an engine or a system that cannot be forked."""

from loopcheck.campaign.settings import Settings
from loopcheck.campaign.workbench import Workbench
from loopcheck.campaign.workers.job import Workers


class Unsupervised(Workers):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._bench = Workbench(settings)

    def poll(self) -> None:
        job, then = self._next_job()
        then(job.work(self._bench, job.items))

    def close(self) -> None:
        self._bench.close()
