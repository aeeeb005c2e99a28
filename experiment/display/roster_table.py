"""The roster, as a table in the start dialog."""

import html
import threading
from contextlib import suppress
from queue import SimpleQueue

from PyQt6 import QtWidgets as qt
from PyQt6.QtCore import QTimer

from experiment.errors import INPUT_OR_OS_ERRORS
from experiment.operator.roster import headings, row
from experiment.record.census import Entry
from experiment.record.data_folder import DataFolder

Rows = SimpleQueue[tuple[int, dict[str, str], list[str]]]


class RosterTable(qt.QTableWidget):
    """The newest session is on top. A thread reads the figures, which takes seconds for a whole cohort."""

    def __init__(self) -> None:
        super().__init__()
        self._headings: list[str] = []
        self.setEditTriggers(self.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setTabKeyNavigation(False)
        side, top = self.verticalHeader(), self.horizontalHeader()
        assert side is not None
        assert top is not None
        side.hide()
        top.setSectionResizeMode(top.ResizeMode.ResizeToContents)
        top.setStretchLastSection(True)
        self.ids: list[str] = []
        self._rows: Rows = SimpleQueue()
        self._stopped = threading.Event()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._take_rows)

    def list_folder(self, folder: DataFolder, census: list[Entry]) -> None:
        self.stop()
        self._rows, self._stopped = SimpleQueue(), threading.Event()
        entries = sorted(census, key=lambda e: -e.session.info.started.timestamp() if e.session else 0)
        self.ids = [entry.participant for entry in entries]
        self._headings = headings(census)
        self.clearContents()
        self.setColumnCount(len(self._headings))
        self.setHorizontalHeaderLabels(self._headings)
        self.setRowCount(len(entries))
        for index, participant in enumerate(self.ids):
            self.setItem(index, 0, qt.QTableWidgetItem(participant))
        threading.Thread(target=_read, args=(folder, entries, self._rows, self._stopped), daemon=True).start()
        self._timer.start(50)

    def stop(self) -> None:
        """Leave the processor to the session."""
        self._stopped.set()
        self._timer.stop()

    def _take_rows(self) -> None:
        while not self._rows.empty():
            index, cells, notices = self._rows.get()
            for column, heading in enumerate(self._headings):
                item = qt.QTableWidgetItem(cells.get(heading, "").replace("see below", "`roster` says more"))
                item.setToolTip(f"<p>{html.escape(' '.join([cells['Verdict'], *notices]))}</p>")
                self.setItem(index, column, item)


def _read(folder: DataFolder, entries: list[Entry], rows: Rows, stopped: threading.Event) -> None:
    with suppress(*INPUT_OR_OS_ERRORS):  # Start names the fault.
        trial_set = folder.trial_set()
        for index, entry in enumerate(entries):
            if stopped.is_set():
                return
            notices: list[str] = []
            rows.put((index, row(entry, trial_set, notices), notices))
