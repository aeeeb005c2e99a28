"""The start dialog, with Qt drawing off screen."""

from urllib.request import ProxyHandler, build_opener

import pytest

from experiment.console.link import LASTING
from experiment.launch import launch
from experiment.operator.remembered import Remembered, recall
from experiment.operator.session_process import LastWords
from experiment.record.backups import backup_in_force, choose_backup
from experiment.record.details import read_details
from tests.experiment.sessions import SCREEN
from tests.experiment.stand_in_display import StandInStage

pytest.importorskip("PyQt6.QtWidgets", reason="needs the lab extra", exc_type=ImportError)

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication, QMessageBox

from experiment.display.dialog import StartDialog, application, run_sessions


@pytest.fixture(scope="module", autouse=True)
def off_screen():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QT_QPA_PLATFORM", "offscreen")
        with application():
            yield


@pytest.fixture
def dialog_for(lab):
    opened = []

    def open_dialog(**remembered):
        opened.append(StartDialog(Remembered(data=str(lab.data.path), **remembered)))
        opened[-1].show()
        return opened[-1]

    yield open_dialog
    for dialog in opened:
        dialog.reject()


def enter(field, text):
    field.selectAll()
    QTest.keyClicks(field, str(text))
    field.editingFinished.emit()


def start_and_answer(dialog, key):
    """Returns the question."""
    asked = []

    def answer():
        box = QApplication.activeModalWidget()
        asked.append(box.text())
        box.button(QMessageBox.StandardButton.Yes).click() if key == "yes" else QTest.keyClick(box, key)

    QTimer.singleShot(0, answer)
    dialog.start.click()
    return asked[0]


def test_a_button_opens_the_console_which_outlasts_the_dialog(dialog_for, monkeypatch):
    opened = []
    monkeypatch.setattr("experiment.console.link._PATIENCE_S", 100)  # The computer may be busy.
    monkeypatch.setattr(
        "PyQt6.QtGui.QDesktopServices.openUrl", lambda url: opened.append(url.toString()) or True
    )
    dialog = dialog_for()
    dialog.console.click()
    with build_opener(ProxyHandler({})).open(opened[0]) as page:
        assert b"redo-block" in page.read()
    dialog.gaze.setCurrentIndex(dialog.gaze.findData("mouse"))
    dialog.start.click()
    assert dialog.options
    assert [LASTING.link.url] == opened
    LASTING.close()


def test_the_next_id_is_proposed_with_the_folders_study_and_gaze(lab, dialog_for):
    lab.write_study(procedure={"cue_s": 0.2})
    lab.run()
    lab.study.unlink()
    dialog = dialog_for()
    QTest.keyClick(dialog.participant, Qt.Key.Key_Return)
    launch(dialog.options, StandInStage().open, lab.said.append)
    info = lab.data.session("008").info
    assert (info.gaze, info.rehearsal, info.study.procedure.cue_s) == ("mouse", False, 0.2)


def test_after_a_crash_it_offers_to_resume_with_that_sessions_gaze(lab, dialog_for):
    lab.run(gaze="simulated")
    lab.run(participant="003", gaze="simulated")
    lab.data.session("003").trial_paths()[-1].unlink()
    lab.write_study(procedure={"cue_s": 0.2})
    dialog = dialog_for(studies={str(lab.data.path): (str(lab.study), "")})
    assert (dialog.start.text(), dialog.gaze.currentData()) == ("Resume 003", "simulated")
    assert "3 of 4 trials" in dialog.message.text()
    dialog.start.click()
    launch(dialog.options, StandInStage().open, lab.said.append)
    assert len(lab.data.session("003").trials()) == 4


def test_a_finished_session_offers_no_resume_but_a_visit_that_is_due(lab, dialog_for):
    lab.write_study(visits={"pre": {}, "post": {}})
    lab.run()
    dialog = dialog_for()
    assert dialog.participant.text() == "008"
    enter(dialog.participant, "007")
    assert dialog.start.text() == "Start visit post"
    dialog.start.click()
    launch(dialog.options, StandInStage().open, lab.said.append)
    dialog.come_back(LastWords(lab.said[-1]))
    enter(dialog.participant, "007")
    assert not dialog.start.isEnabled()
    assert "has finished" in dialog.message.text()


def test_an_id_that_is_like_another_needs_a_yes_which_enter_does_not_give(lab, dialog_for):
    lab.run()
    dialog = dialog_for()
    enter(dialog.participant, "7")
    assert "a new participant, not 007." in dialog.message.text()
    assert "Is 7 another person?" in start_and_answer(dialog, Qt.Key.Key_Return)
    assert dialog.isVisible()
    assert dialog.options is None


def test_a_changed_rig_needs_a_yes_which_is_logged(lab, dialog_for):
    lab.run(rig=lab.write_rig())
    dialog = dialog_for(rig=str(lab.write_rig(SCREEN | {"distance_cm": 35})))
    question = start_and_answer(dialog, "yes")
    assert "distance_cm was 50.0 and is now 35.0" in question
    launch(dialog.options, StandInStage().open, lab.said.append)
    logged = [event.details for event in lab.data.session("008").events() if event.kind == "confirmed"]
    assert logged == [{"question": question}]


def test_a_new_folder_takes_the_study_beside_the_rig(lab, dialog_for):
    assert dialog_for(rig=str(lab.write_rig())).study.text() == str(lab.study)


def test_a_study_picked_from_the_list_stays_when_the_rig_is_chosen(lab, dialog_for):
    dialog = dialog_for()
    dialog.activateWindow()
    dialog.study.setFocus()
    QApplication.processEvents()
    enter(dialog.study, "hem")
    for key in Qt.Key.Key_Down, Qt.Key.Key_Return:
        QTest.keyClick(dialog.study.completer().popup(), key)
        QApplication.processEvents()
    enter(dialog.rig, lab.write_rig())
    assert dialog.study.text() == "hemifields"


def test_the_backup_changes_only_if_the_operator_edits_its_field(lab, dialog_for):
    lab.run()
    dialog = dialog_for()
    choose_backup(lab.data, str(lab.root / "usb"))  # As `backup --to` does, while the dialog is open.
    dialog.start.click()
    launch(dialog.options, StandInStage().open, lab.said.append)
    assert backup_in_force(lab.data) == lab.root / "usb"
    dialog.come_back(LastWords())
    dialog.backup.selectAll()
    QTest.keyClick(dialog.backup, Qt.Key.Key_Delete)
    dialog.start.click()
    assert dialog.options.backup == "off"


def test_refusals_keep_the_dialog_open_with_the_reason(lab, dialog_for):
    dialog = dialog_for()
    dialog.start.click()
    assert dialog.isVisible()
    assert "eye tracker needs" in dialog.message.text()
    lab.run()
    dialog = dialog_for()
    enter(dialog.study, "hemifields")
    dialog.start.click()
    assert dialog.isVisible()
    assert "another design" in dialog.message.text()


def test_it_comes_back_after_a_refusal_and_a_rehearsal_and_forgets_the_rehearsal(lab, monkeypatch):
    monkeypatch.setattr("experiment.operator.remembered._path", lambda: lab.root / "dialog.json")
    monkeypatch.chdir(lab.root)
    lab.run()
    rig, seen, ran = lab.write_rig(), [], []

    def rehearse():
        dialog = QApplication.activeModalWidget()
        for field, text in ((dialog.rig, rig), (dialog.data, "trial run"), (dialog.participant, "me")):
            enter(field, text)
        dialog.gaze.setCurrentText("Simulated participant")
        dialog.trials.setValue(1)
        dialog.start.click()

    def try_again():
        dialog = QApplication.activeModalWidget()
        seen.append(dialog.message.text())
        dialog.start.click()

    def look():
        dialog = QApplication.activeModalWidget()
        for _ in range(3000):
            if dialog.roster.item(0, 3):
                break
            QTest.qWait(10)
        seen.extend([dialog.participant.text(), dialog.study.text(), dialog.gaze.currentData()])
        seen.append([dialog.roster.item(0, column).text() for column in (0, 3)])
        dialog.reject()

    def run(options):
        ran.append(options)
        QTimer.singleShot(0, look if ran[1:] else try_again)
        if not ran[1:]:
            return LastWords("The Host does not answer.", fault=True)
        launch(options, StandInStage().open, lab.said.append)
        return LastWords(lab.said[-1])

    QTimer.singleShot(0, rehearse)
    run_sessions(run)
    assert ran[0] == ran[1]
    assert seen == ["The Host does not answer.", "008", "", "mouse", ["007", "4/4"]]
    assert (recall().rig, recall().data) == (str(rig), "data")


def test_it_does_not_start_without_the_group_that_people_bring(lab, dialog_for):
    lab.study.write_text("groups: [younger, older]\ngrouping: brought", encoding="utf-8")
    dialog = dialog_for(rig=str(lab.write_rig()))
    dialog.gaze.setCurrentText("Mouse (to rehearse)")
    dialog.start.click()
    assert (dialog.options, dialog.message.text()) == (None, "Choose the participant's group.")


def test_it_asks_for_the_studys_details_and_group_and_forgets_them_afterwards(lab, dialog_for):
    lab.write_study(details={"age": "number", "dominant_eye": ["left", "right"]}, groups={"a": {}, "b": {}})
    dialog = dialog_for(rig=str(lab.write_rig()))
    dialog.gaze.setCurrentText("Mouse (to rehearse)")
    dialog.group.setCurrentText("b")
    enter(dialog.details.fields["age"], "23")
    dialog.backup.setFocus()
    dialog.start.click()
    launch(dialog.options, StandInStage().open, lab.said.append)
    session = lab.data.session("001")
    assert (read_details(session), session.info.assignment.group) == ({"age": "23", "dominant_eye": ""}, "b")
    dialog.come_back(LastWords())
    assert dialog.details.answers() == {"age": "", "dominant_eye": ""}
    assert dialog.group.currentIndex() == 0
    assert dialog.focusWidget() is dialog.participant
