"""The console's process: who may reach it, what its failure costs, and its page in a real browser."""

import http.client
import json
import multiprocessing
import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import urlsplit

import pytest
from pydantic import ValidationError
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from calibration.rig import ConsoleSettings, Rig
from experiment.console.eye_watch import EyeWatch
from experiment.console.link import LASTING, open_console
from experiment.flow.stage import COVERED
from experiment.launch import launch
from experiment.operator.crashes import crash_log
from experiment.operator.session_process import run_in_own_process
from experiment.preparation import Options
from experiment.record.data_folder import DataFolder
from tests.experiment.browser import CHROMIUM, browser_page, press, reads
from tests.experiment.sessions import once
from tests.experiment.stand_in_display import Participant, StandInStage, is_moving
from tests.waiting import until


def address_in(said, start="Console"):
    return next(line for line in said if line.startswith(start)).split()[-1]


def status(address, **headers):
    parts = urlsplit(address)
    with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        connection.request("GET", parts.path, headers=headers)
        return connection.getresponse().status


def live(address, **options):
    return connect(f"{address.replace('http', 'ws', 1)}live", proxy=None, open_timeout=60, **options)


def test_only_this_computer_with_the_token_and_the_pages_own_origin_gets_in():
    with open_console(None, (said := []).append) as link:
        address = address_in(said)
        parts = urlsplit(address)
        bare = f"http://127.0.0.1:{parts.port}"
        assert [status(address), status(f"{address}console.js"), status(address[:-1])] == [200, 200, 302]
        assert {status(f"{bare}/"), status(f"{bare}/wrong/"), status(f"{bare}/wrong/console.js")} == {403}
        assert status(address, Host=f"other.example:{parts.port}") == 403
        assert status(address, Origin="http://other.example") == 403
        assert status(f"{address}../web.py") == 404
        for place, origin in (address, "http://other.example"), (address, "null"), (f"{bare}/wrong/", bare):
            with pytest.raises(InvalidStatus, match="403"), live(place, origin=origin):
                pass
        with live(address, origin=bare) as page:
            link.post("record", {"key": "k", "folder": "data/sessions/1"})
            flag = {"do": "flag", "session": "k", "note": "a\x1b[2J\nb"}
            for message in "{", "[]", json.dumps(flag | {"do": "dance"}), json.dumps(flag):
                page.send(message)
            assert [(order.do, order.note) for order in until(link.orders)] == [("flag", "a [2J b")]


def test_a_rig_opens_it_to_a_tablet_and_a_taken_port_is_no_obstacle():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        rig = Rig(console={"tablet_address": "127.0.0.2", "port": taken.getsockname()[1]})
        with open_console(rig, (said := []).append):
            assert "another program has port" in said[0]
            assert status(address_in(said, "On a tablet")) == status(address_in(said)) == 200
    with pytest.raises(ValidationError, match="private network"):
        Rig(console={"tablet_address": "0.0.0.0"})


@pytest.mark.parametrize(
    ("gaze_at", "alert"),
    [
        (lambda s: None if s % 2 < 0.4 else (1, 2), None),
        (lambda s: None, "lost"),
        (lambda s: None if s % 0.3 < 0.2 else (1, 2), "lost"),
        (lambda s: (1, -16), "off_screen"),
    ],
    ids=["blinks", "lost", "flickering", "below the screen"],
)
def test_the_eye_alerts_within_a_second_and_a_half_but_not_for_blinks(gaze_at, alert):
    watch, alerts = EyeWatch((40, 30)), []
    for frame in range(480):
        watch.see(frame / 60, gaze_at(frame / 60) if frame < 360 else (0, 0))
        alerts.append(watch.alert)
    assert set(alerts[90:360]) == {alert}
    assert alerts[-1] is None


def run_with_console(lab, person, links, **options):
    @contextmanager
    def noting(rig, say):
        with open_console(rig, say) as link:
            links.append(link)
            yield link

    options = Options("<b>7</b>", lab.data.path, str(lab.study), "mouse", **options)
    launch(options, StandInStage(person).open, lab.said.append, open_console=noting)
    return lab.data.session("<b>7</b>")


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
def test_a_killed_console_comes_back_with_the_past_and_a_hung_one_costs_no_trial(lab):
    links, seen = [], {}

    def kill(stage):
        links[0].server.process.kill()
        links[0].server.process.wait()

    def look_and_hang(stage):
        links[0].server.answered.wait(60)
        with live(address_in(lab.said)) as page:
            while "trial/showing_1" not in seen:
                seen.update(json.loads(page.recv(60)))
        links[0].server.process.send_signal(signal.SIGSTOP)
        links[0].post("ballast", "x" * 2**20)

    def restarted(stage):
        return any("the console had stopped" in line for line in lab.said)

    session = run_with_console(
        lab, once(is_moving, kill, once(restarted, look_and_hang, Participant())), links
    )
    assert seen["session"]["participant"] == "<b>7</b>"
    assert [(trial.repeated, trial.dropped_frames) for trial in session.trials()] == [(False, 0)] * 4


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX signals")
def test_a_hung_console_is_started_again_before_the_next_trial(monkeypatch):
    monkeypatch.setattr("experiment.console.link._HUNG_S", 0.05)
    with open_console(None, (said := []).append) as link:
        link.server.process.send_signal(signal.SIGSTOP)
        link.post("ballast", "x" * 2**20)
        until(link.server.has_stopped)
        link.post("scene", {})
        link.server.answered.wait(60)
        assert "starts again" in said[-1]
        assert status(address_in(said)) == 200


def hears(page, topic):
    """All of the page's news, up to some of this topic."""
    news = {}
    while not news.get(topic):
        news |= json.loads(page.recv(120))
    return news


def test_the_program_waits_for_a_note_that_is_being_typed_and_the_backup_gets_it(lab):
    links, typed = [], []

    def type_a_note():
        with live(address_in(lab.said)) as page:
            order = hears(page, "offers")["offers"]["flag"]["order"]
            page.send(json.dumps({"typing": True}))
            until(lambda: "A note is being typed" in lab.said[-1])
            page.send(json.dumps(order | {"trial": "showing_2", "note": "took her pills late"}))
            return hears(page, "replies")["replies"]

    def begin(stage):
        typed.append(operator.submit(type_a_note))
        until(lambda: not links[0].server.nobody_types.is_set())

    with ThreadPoolExecutor() as operator:
        session = run_with_console(
            lab, once(is_moving, begin, Participant()), links, backup=str(lab.root / "usb")
        )
    assert [reply["accepted"] for reply in typed[0].result()] == [True]
    for copy in session, DataFolder(lab.root / "usb").session(session.participant):
        assert copy.flags() == {"showing_2": ["took her pills late"]}


def test_a_bug_is_named_with_its_log_and_the_way_to_go_on(lab):
    with pytest.raises(ZeroDivisionError):
        lab.run(once(is_moving, lambda stage: 1 / 0, Participant()))
    assert all(part in lab.said[-1] for part in ("ZeroDivisionError", str(crash_log()), "--resume"))
    assert "in <lambda>" in crash_log().read_text(encoding="utf-8")


def test_the_dialogs_console_outlives_a_crash_forgets_the_person_and_keeps_their_note(lab, xvfb, monkeypatch):
    monkeypatch.setenv("DISPLAY", xvfb)
    steps, orders = [], []
    lab.run(once(is_moving, lambda stage: stage.press("close"), Participant()))

    def crash_once_it_runs(step):
        steps.append(step)
        if not orders and LASTING.link._known.get("status", {}).get("state") == "reading":
            orders.append(LASTING.link._known["offers"]["flag"]["order"] | {"trial": "showing_1"})
            [child] = multiprocessing.active_children()
            os.kill(child.pid, signal.SIGSEGV)

    with closing(LASTING):
        address = LASTING.serve(ConsoleSettings()).url
        outcome = run_in_own_process(Options("007", lab.data.path, resume=True), crash_once_it_runs)
        assert outcome.fault
        assert all(part in outcome.text for part in ("memory fault (SIGSEGV)", str(crash_log())))
        assert "run_session" in crash_log().read_text(encoding="utf-8")
        assert (steps[0], steps[-1]) == ("Loading motgaze.", "")
        lab.data.rename("007", "008")
        assert status(address) == 200
        with live(address) as page:
            page.send(json.dumps(orders[0] | {"note": "the screen went black"}))
            assert "participant 008" in hears(page, "replies")["replies"][0]["text"]
        with live(address) as reloaded:
            assert hears(reloaded, "idle").keys() == {"clear", "idle", "replies", "tablet"}
    assert lab.data.session("008").flags() == {"showing_1": ["the screen went black"]}


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_on_one_screen_a_click_on_flag_stops_the_trial_and_the_keyboard_comes_back(lab):
    links = []

    def click_flag(stage):
        stage.focused = False
        stage.press(COVERED.name)

    def operator(stage):
        with browser_page(address_in(lab.said)) as page:
            reads(page, "#advice", "Press Go on")
            press(page, "Flag a trial")
            assert page.locator("#flagged option").first.inner_text() == "Trial 1 (stopped; it comes again)"
            press(page, "Cancel")
            until(lambda: links[0]._orders)

    def participant(stage):
        if stage.focused:
            Participant()(stage)

    def in_trial_1(stage):
        return is_moving(stage) and links[0]._known["scene"]["name"] == "Trial 1"

    paused = once(lambda stage: "Paused" in stage.frame.text, operator, participant)
    session = run_with_console(lab, once(in_trial_1, click_flag, paused), links)
    assert [trial.repeated for trial in session.trials()] == [False, True, False, False]


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_an_operator_works_a_session_from_the_page(lab):
    """The session's clock stands still while the browser works, so nothing depends on the machine's speed."""
    note, links = '<img src=x onerror="oops()"> sneezed', []

    def operator(stage, stack):
        page = stack.enter_context(browser_page(address_in(lab.said)))

        def order(*names):
            for name in names:
                press(page, name)
            until(lambda: links[0]._orders)

        def wait_for(condition):
            while not condition():
                Participant()(stage)
                yield

        yield from wait_for(lambda: is_moving(stage) and any(line.startswith("Trial 1") for line in lab.said))
        reads(page, "#participant", "<b>7</b>")
        reads(page, "#place", "Block 1 of 2 · trial 2 of 2")
        reads(page, "#last", "the model keeps")
        assert page.locator("#looks line").count() == 5
        stage.held = {"b"}
        for _ in range(55):
            time.sleep(0.005)
            yield
        stage.held = set()
        reads(page, "#headline", "The eye is lost")
        yield from wait_for(lambda: stage.frame.see_through)
        yield
        reads(page, "#headline", "A trial is running")
        press(page, "Flag a trial")
        page.fill("#note", note)
        order("Save the flag")
        yield
        reads(page, "#reply", "Trial 2 is flagged")
        order("Pause")
        yield from wait_for(lambda: "Paused" in stage.frame.text)
        reads(page, "#notes", f"Trial 2: {note}")
        assert not page.locator("#messages li img, #participant b").count()
        order("Redo block 1", "Redo it")
        yield from wait_for(lambda: "Thank you" in stage.frame.text)
        reads(page, "#headline", "trials are done")

    with ExitStack() as stack:
        script = []

        def person(stage):
            if not script:
                script.append(operator(stage, stack))
            if next(script[0], "over"):
                Participant()(stage)

        lab.write_study(design={"duration_s": 1.5})
        session = run_with_console(lab, person, links)
    assert [trial.attempt for trial in session.trials()] == [1, 1, 2, 2, 1, 1]
    assert session.flags() == {session.trials()[1].tag: [note]}
