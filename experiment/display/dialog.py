"""The start dialog, in the Qt that PsychoPy brings. It comes back after each session, until it is closed."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from PyQt6 import QtWidgets as qt
from PyQt6.QtCore import QCoreApplication, Qt, QTimer, QUrl
from PyQt6.QtGui import QDesktopServices

from experiment.console.link import LASTING, settings_of
from experiment.display.detail_fields import DetailFields
from experiment.display.roster_table import RosterTable
from experiment.display.starting import run_with_notice
from experiment.errors import INPUT_OR_OS_ERRORS, SessionError
from experiment.operator import continuity
from experiment.operator.remembered import Remembered, recall, remember
from experiment.operator.session_process import LastWords
from experiment.preparation import Options, prepare
from experiment.record.backups import OFF, backup_in_force
from experiment.record.census import Entry
from experiment.record.data_folder import DataFolder
from experiment.record.groups import shown_group
from experiment.record.ids import checked_id
from experiment.record.session import Session
from experiment.record.writer import SessionWriter
from experiment.rig.file import read_rig
from experiment.study.code import unmarked
from experiment.study.schema import BUILT_IN, Study, load_study

_GAZE = {
    "EyeLink": "eyelink",
    "Another eye tracker (LSL)": "lsl",
    "Mouse (to rehearse)": "mouse",
    "Simulated participant": "simulated",
}
_EYES = {"As in the rig file": None, "Left": "left", "Right": "right"}
_NO_GROUP = {"assigned": "Assigned by motgaze", "brought": "Choose their group", None: "Not given"}


class StartDialog(qt.QDialog):
    """Asks for a session's options. `options` holds them once it is accepted."""

    def __init__(self, last: Remembered) -> None:
        super().__init__()
        self.options: Options | None = None
        self.last = last
        self._listed: Path | None = None
        self._census: list[Entry] = []
        self._precedent: Session | None = None
        self._resumed: Session | None = None
        self._visit, self._needs_group = "", False
        self.setWindowTitle("motgaze: start a session")
        self.participant, self.study, self.trial_set = qt.QLineEdit(), qt.QLineEdit(), qt.QLineEdit()
        self.rig, self.data = qt.QLineEdit(last.rig), qt.QLineEdit(last.data)
        self.backup = qt.QLineEdit()
        self.backup.setPlaceholderText("None. Best on another disk")
        _suggest(self.study, list(BUILT_IN))
        self.rig.setPlaceholderText("Needed for an eye tracker")
        self.trial_set.setPlaceholderText("The study's own")
        self.gaze, self.eye, self.group = _choice(_GAZE), _choice(_EYES), _choice({})
        self.trials = qt.QSpinBox()
        self.trials.setRange(0, 999)
        self.trials.setSpecialValueText("No: the whole session")
        self.trials.setSuffix(" trials")
        self.message, self.outcome, self.roster = _label(), _label(), RosterTable()
        self.start, self.next_id = qt.QPushButton(), qt.QPushButton("New participant")
        self.console = qt.QPushButton("Open the console")
        self._lay_out()
        self.console.clicked.connect(self._open_console)
        self.participant.textChanged.connect(self._describe_participant)
        self.next_id.clicked.connect(self._take_next_id)
        self.data.editingFinished.connect(self._follow_data_field)
        self.rig.editingFinished.connect(self._propose_study)
        self.study.editingFinished.connect(self._follow_study)
        self.roster.cellDoubleClicked.connect(lambda row: self.participant.setText(self.roster.ids[row]))
        self.finished.connect(self.roster.stop)
        self._open_folder()

    def _lay_out(self) -> None:
        def file() -> str:
            return qt.QFileDialog.getOpenFileName(self, filter="YAML (*.yaml *.yml)")[0]

        def folder() -> str:
            return qt.QFileDialog.getExistingDirectory(self)

        buttons = qt.QDialogButtonBox(qt.QDialogButtonBox.StandardButton.Close)
        buttons.addButton(self.start, qt.QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.addButton(self.console, qt.QDialogButtonBox.ButtonRole.ActionRole)
        self.console.setAutoDefault(False)
        buttons.accepted.connect(self._try_to_start)
        buttons.rejected.connect(self.reject)
        self.next_id.setAutoDefault(False)
        person = qt.QHBoxLayout()
        person.addWidget(self.participant)
        person.addWidget(self.next_id)
        self.form = form = qt.QFormLayout()
        form.setFieldGrowthPolicy(form.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        form.addRow("Participant", person)
        form.addRow("Group", self.group)
        form.addRow("Gaze", self.gaze)
        form.addRow("Eye", self.eye)
        form.addRow("Rehearsal", self.trials)
        form.addRow("Data folder", _with_browse(self.data, folder))
        form.addRow("Backup folder", _with_browse(self.backup, folder))
        form.addRow("Study", _with_browse(self.study, file))
        form.addRow("Rig file", _with_browse(self.rig, file))
        form.addRow("Trial set", _with_browse(self.trial_set, folder))
        self.details = DetailFields(form, after=self.group)
        left, right, both = qt.QVBoxLayout(), qt.QVBoxLayout(), qt.QHBoxLayout(self)
        left.addLayout(form)
        left.addWidget(self.message, 1)
        left.addWidget(buttons)
        right.addWidget(self.outcome)
        right.addWidget(self.roster, 1)
        both.addLayout(left, 5)
        both.addLayout(right, 9)
        self.outcome.hide()
        self.start.setDefault(True)
        self.resize(1240, 480)

    def come_back(self, outcome: LastWords) -> None:
        """Get ready for the next session. A refused one keeps all that was typed."""
        ran, self.options = self.options, None
        assert ran is not None
        self._list_folder()
        if outcome.fault and not self._entry(ran.participant):
            self._show(outcome.text, fault=True)
            return
        _fill(self.outcome, f"Participant {ran.participant}. {outcome.text}", outcome.fault)
        self.data.setText(self.last.data)
        self.trials.setValue(0)
        self.eye.setCurrentIndex(0)
        self.group.setCurrentIndex(0)
        self.gaze.setCurrentIndex(0)
        self.details.ask({})
        for field in (self.participant, self.study, self.trial_set, self.backup):
            field.setModified(False)
        self._open_folder()
        self.participant.setFocus()

    @property
    def _folder(self) -> DataFolder:
        return DataFolder(_path(self.data) or Path())

    def _entry(self, participant: str) -> Entry | None:
        wanted = checked_id(participant).casefold()
        return next((e for e in self._census if e.participant.casefold() == wanted and not e.withdrawn), None)

    def _list_folder(self) -> None:
        """Read the folder once, and not at each key."""
        self._census = []
        with self._showing_faults():
            self._census = self._folder.census()
        self.roster.list_folder(self._folder, self._census)

    def _follow_data_field(self) -> None:
        if self._folder.path != self._listed:
            self._open_folder()

    def _open_folder(self) -> None:
        """The folder decides the study, the gaze source and who is proposed."""
        folder, self._listed, self._precedent = self._folder, self._folder.path, None
        self._list_folder()
        with self._showing_faults():
            self._precedent = continuity.precedent(folder)
            if self._precedent:
                self.study.setModified(False)
                self.trial_set.setModified(False)
            if not self.participant.isModified():
                stopped = continuity.cut_short(folder)
                self.participant.setText(stopped.participant if stopped else folder.next_id())
                self.participant.selectAll()
            self._propose_gaze()
            self._describe_participant()
            self._propose_study()
            if not self.backup.isModified():
                self.backup.setText(str(backup_in_force(folder) or ""))

    def _open_console(self) -> None:
        with self._showing_faults():
            before = continuity.rig_in_force(self._resumed) if self._resumed else None
            rig = read_rig(path) if (path := _path(self.rig)) else before
            link = LASTING.serve(settings_of(rig))
            if not link.url:
                raise SessionError("The console has not started. A session can run without it.")
            if not QDesktopServices.openUrl(QUrl(link.url)):
                self._show(f"No browser opened. Copy this address into one: {link.url}")

    def _take_next_id(self) -> None:
        with self._showing_faults():
            self.participant.setText(self._folder.next_id())

    def _propose_gaze(self) -> None:
        before = self._resumed or self._precedent
        if before and (self._resumed or not before.info.rehearsal):
            self.gaze.setCurrentIndex(self.gaze.findData(before.info.gaze))

    def _propose_study(self) -> None:
        """An empty field stands for the study that the folder, or the resumed session, has stored."""
        before = self._resumed or self._precedent
        study, trial_set = self.last.studies.get(str(self._folder.path), ("", ""))
        beside = continuity.study_beside(_path(self.rig))
        if not before:
            study, trial_set = str(beside or "discs"), ""
        elif self._resumed and before.info.study == unmarked(before.info.study):
            study = ""  # Only code that it names would need the file.
        for field, text in ((self.study, study), (self.trial_set, trial_set)):
            if not field.isModified():
                field.setText(text)
        whose = "As before" if self._resumed else "This folder's"
        self.study.setPlaceholderText(
            f"{whose}: {before.info.study.name}" if before else "A built-in study, such as discs, or a file"
        )
        self._follow_study()

    def _named_study(self) -> str | None:
        text = self.study.text().strip()
        return text if text in BUILT_IN else str(_path(self.study)) if text else None

    def _follow_study(self) -> None:
        """Offer what this study asks about a new participant."""
        study = self._precedent.info.study if self._precedent else Study()
        with self._showing_faults():
            study = load_study(named) if (named := self._named_study()) else study
        chosen = self.group.currentText()
        self.group.clear()
        self.group.addItem(_NO_GROUP[study.grouping])
        self.group.addItems(study.groups)
        self.group.setCurrentText(chosen)
        self._needs_group = bool(study.groups) and study.grouping == "brought"
        self.form.setRowVisible(self.group, bool(study.groups) and not self._resumed)
        self.details.ask({} if self._resumed else study.details)

    def _describe_participant(self) -> None:
        """Say, as the id is typed, whether it is new or would be resumed."""
        was, self._resumed, self._visit = self._resumed, None, ""
        self.start.setText("Start")
        self.start.setEnabled(True)
        participant, ids = self.participant.text().strip(), [entry.participant for entry in self._census]
        with self._showing_faults():
            if not participant:
                self._show("Type the participant's id.")
            elif entry := self._entry(participant):
                self._describe_session(entry.usable())
            elif alike := continuity.look_alikes(ids, participant):
                self._show(f"This would be a new participant, not {' or '.join(alike)}.", fault=True)
            else:
                self._show("A new participant.")
        self.eye.setItemText(0, "As before" if self._resumed else next(iter(_EYES)))
        for fixed_at_the_start in (self.trials, self.gaze):
            fixed_at_the_start.setEnabled(not self._resumed)
        if was or self._resumed:
            rehearsed = self._resumed and self._resumed.info.rehearsal
            self.trials.setValue(self._resumed.planned_trials if self._resumed and rehearsed else 0)
            self.gaze.setCurrentIndex(0)
            self._propose_gaze()
            self._propose_study()

    def _describe_session(self, session: Session) -> None:
        progress = continuity.progress_of(SessionWriter(session))
        group = f" (group {shown_group(session.info)})" * bool(session.info.assignment.group)
        who = f"{session.participant}{group}, who began on {session.info.started:%Y-%m-%d at %H:%M},"
        self._resumed, self._visit = session, progress.next_visit
        if progress.finished:
            self.start.setEnabled(False)
            self._show(f"{who} has finished all {progress.planned} trials. Choose another id.")
        elif progress.next_visit:
            self.start.setText(f"Start visit {progress.next_visit}")
            self._show(f"{who} is due for the visit {progress.next_visit}.")
        else:
            self.start.setText(f"Resume {session.participant}".replace("&", "&&"))
            self._show(
                f"{who} stopped after {progress}. If this is the same person, resume. "
                "For someone else, press New participant."
            )

    def _chosen(self) -> Options:
        if (data := _path(self.data)) is None:
            raise SessionError("Choose a data folder.")
        if not (self._named_study() or self._precedent):
            raise SessionError("Choose a study.")
        options = Options(
            participant=self.participant.text().strip(),
            data=data,
            study=self._named_study(),
            rig=_path(self.rig),
            eye=self.eye.currentData(),
            trial_set=_path(self.trial_set),
            backup=str(_path(self.backup) or OFF) if self.backup.isModified() else None,
        )
        if self._resumed:
            return replace(options, resume=True, visit=self._visit or None)
        if self._needs_group and self.group.currentIndex() < 1:
            self.group.setFocus()
            raise SessionError("Choose the participant's group.")
        return replace(
            options,
            gaze=self.gaze.currentData(),
            trials=self.trials.value() or None,
            group=self.group.currentText() if self.group.currentIndex() > 0 else None,
            details=self.details.answers(),
        )

    def _try_to_start(self) -> None:
        if self._folder.path != self._listed:  # Show what this folder proposes before anything starts.
            self._open_folder()
            return
        with self._showing_faults():
            options = self._chosen()
            try:
                prepare(options)
            except continuity.Unconfirmed as doubt:
                if not all(map(self.confirm, doubt.questions)):
                    return
                options = replace(options, agreed=doubt.questions)
            self.options = options
            self._keep(options)
            self.accept()

    def _keep(self, options: Options) -> None:
        changes: dict[str, object] = {"rig": str(options.rig or self.last.rig)}
        if not self.trials.value():  # Or the next real participant would land in a rehearsal's folder.
            changes["data"] = str(options.data)
        if not (options.resume or (options.trials and self._precedent)):
            named = options.study or "", str(options.trial_set or "")
            changes["studies"] = self.last.studies | {str(options.data): named}
        self.last = self.last.model_copy(update=changes)

    def confirm(self, question: str) -> bool:
        """Enter says no, so that a yes is never given in passing."""
        answers = qt.QMessageBox.StandardButton
        box = qt.QMessageBox(qt.QMessageBox.Icon.Warning, "motgaze", question, answers.Yes | answers.No, self)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setInformativeText("A yes is kept in the session's log.")
        box.setDefaultButton(answers.No)
        return box.exec() == answers.Yes

    @contextmanager
    def _showing_faults(self) -> Iterator[None]:
        try:
            yield
        except INPUT_OR_OS_ERRORS as error:
            self._show(str(error), fault=True)

    def _show(self, text: str, *, fault: bool = False) -> None:
        _fill(self.message, text, fault)


@contextmanager
def application() -> Iterator[QCoreApplication]:
    """Qt's one application, which must outlive its widgets."""
    running = qt.QApplication.instance() or qt.QApplication(["motgaze"])
    yield running


def run_sessions(run: Callable[[Options], LastWords] = run_with_notice) -> None:
    """Ask for a session and run it, until the operator closes the dialog."""
    with application() as running:
        dialog = StartDialog(recall())
        while dialog.exec() and dialog.options:
            remember(dialog.last)
            running.processEvents()  # Or the closed dialog lingers over the session.
            dialog.come_back(run(dialog.options))


def _label() -> qt.QLabel:
    label = qt.QLabel()
    label.setWordWrap(True)
    label.setAlignment(Qt.AlignmentFlag.AlignTop)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def _fill(label: qt.QLabel, text: str, fault: bool) -> None:
    label.setText(text)
    label.setStyleSheet("color: #d03020" if fault else "")
    label.show()


def _path(field: qt.QLineEdit) -> Path | None:
    """Absolute, so that it means the same next time, wherever the runner is started from."""
    text = field.text().strip().strip('"')
    return Path(os.path.expanduser(text)).absolute() if text else None  # noqa: PTH111 (this one never raises)


def _choice(values: Mapping[str, object]) -> qt.QComboBox:
    box = qt.QComboBox()
    for label, value in values.items():
        box.addItem(label, value)
    return box


def _suggest(field: qt.QLineEdit, names: list[str]) -> None:
    """Qt marks the field as unedited when it enters a picked name, so the mark is put back after that."""
    field.setCompleter(completer := qt.QCompleter(names, field))
    for picked in completer.highlighted, completer.activated:
        picked.connect(lambda: QTimer.singleShot(0, lambda: field.setModified(True)))


def _with_browse(field: qt.QLineEdit, ask: Callable[[], str]) -> qt.QHBoxLayout:
    button = qt.QPushButton("Browse…")
    button.setAutoDefault(False)

    def browse() -> None:
        if chosen := ask():
            field.setText(chosen)
            field.setModified(True)
            field.editingFinished.emit()

    button.clicked.connect(browse)
    row = qt.QHBoxLayout()
    row.addWidget(field)
    row.addWidget(button)
    return row
