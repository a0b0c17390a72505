"""The worker that drafts ahead of the dentist for as long as a project is open."""

from contextlib import suppress

from sts_napari.errors import UserError
from sts_napari.jobs.channel import Channel, Message
from sts_napari.project.drafting import draft_case, undrafted
from sts_napari.project.project import Project


class _OvertakenError(Exception):
    """The dentist is waiting for another case."""


class Drafter:
    """Each message replaces the last: `first` lists the cases to draft before all others, and
    `rest` says whether to go on with the other untouched ones."""

    def __init__(self, project: Project, channel: Channel) -> None:
        self.project, self.channel = project, channel
        self.waiting: list[int] = []
        self.urgent: list[int] = []
        self.failed: set[int] = set()

    def serve(self) -> None:
        while True:
            self._listen(wait=not self.waiting)
            if self.waiting:
                with suppress(_OvertakenError):
                    self._draft(self.waiting[0])

    def _listen(self, wait: bool) -> None:
        inbox = self.channel.inbox
        if inbox.empty() and not wait:
            return
        message = inbox.get()
        while not inbox.empty():
            message = inbox.get()
        first = message.get("first", [])
        self.failed -= set(first[:1])  # opening a case tries it again
        stale = [case for case in undrafted(self.project, first[:1]) if case not in self.failed]
        ahead = [case for case in first if case in stale]
        self.urgent = [case for case in first[:1] if case in stale]
        self.waiting = list(dict.fromkeys(ahead + stale if message.get("rest") else ahead))
        self.channel.send(waiting=len(self.waiting))

    def _draft(self, case_id: int) -> None:
        def on_window() -> None:
            self._listen(wait=False)
            if case_id not in self.waiting or self.urgent not in ([], [case_id]):
                raise _OvertakenError

        try:
            draft_case(self.project, case_id, on_window)
            result: Message = {"drafted": case_id}
        except (UserError, OSError) as error:
            self.failed.add(case_id)
            result = {"undraftable": case_id, "cause": str(error)}
        self.waiting = [case for case in self.waiting if case != case_id]
        self.urgent = [case for case in self.urgent if case != case_id]
        self.channel.send(**result, waiting=len(self.waiting))
