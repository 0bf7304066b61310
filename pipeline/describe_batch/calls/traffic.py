"""What one run has learnt of its batches, which decides what it does next."""


class Traffic:
    """The outbox and the inbox tell it what happens, and the rounds ask it."""

    def __init__(self) -> None:
        self._submitted: set[str] = set()
        self._full_queues: set[str] = set()
        self._notes: dict[str, None] = {}
        self._has_news = False

    def submitted(self, token: str) -> None:
        self._submitted.add(token)

    def is_of_this_run(self, token: str) -> bool:
        return token in self._submitted

    def queue_filled(self, backend_key: str, cause: str) -> None:
        self._full_queues.add(backend_key)
        self.note(f"{cause} The rest waits for the next run.")

    def queues_moved(self) -> None:
        self._full_queues.clear()

    def is_full(self, backend_key: str) -> bool:
        return backend_key in self._full_queues

    def jobs_can_go_on(self) -> None:
        self._has_news = True

    @property
    def has_news(self) -> bool:
        """Whether some postponed job can go on."""
        return self._has_news

    def round_begun(self) -> None:
        self._has_news = False

    def note(self, text: str) -> None:
        self._notes[text] = None

    @property
    def notes(self) -> list[str]:
        """For the summary."""
        return list(self._notes)
