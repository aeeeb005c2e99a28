// Shows the session's news and sends the operator's orders. Text only ever enters the page as textContent.

import { drawBars, drawLooks, drawScene } from "./pictures.js";

const TRAIL_FLIPS = 20;
const SILENCE_MS = 3000;
const RETRY_MS = 500;
const ON_THE_SAME_COMPUTER = ["127.0.0.1", "localhost"].includes(location.hostname);
const STATES = {
  reading: ["", "The participant is reading."],
  calibrating: ["", "Calibrating.", "Use the keys at the participant's screen or the eye tracker."],
  poor_calibration: ["wait", "The calibration did not pass."],
  starting: ["", "The next trial is about to start.", "If its dot stays after the space bar, press Esc to calibrate."],
  trial: ["", "A trial is running.", ON_THE_SAME_COMPUTER ? "A click here would interrupt it. To pause after it, press P." : ""],
  paused: ["wait", "Paused."],
  saving: ["", "Saving the block."],
  goodbye: ["", "All of today's trials are done.", "To redo the block, do so before the participant presses space."],
};
const EYE = {
  lost: ["alarm", "The eye is lost.", "Look at the camera image. Pause, mend it, and calibrate."],
  off_screen: ["alarm", "Gaze is off the screen.", "If the participant is looking at it, calibrate."],
};

const $ = (selector) => document.querySelector(selector);
const percent = (share) => `${Math.round(100 * share)}%`;
const under = (prefix) => Object.keys(news).filter((topic) => topic.startsWith(prefix)).map((topic) => news[topic]);
const messages = () => under("said/").sort((a, b) => b[0] - a[0]).map(([, text]) => text);
let news = {};
let trail = [];
let socket;
let heardMs = 0;
let sceneIsDue = false;

function connect() {
  let fresh = true;
  socket = new WebSocket(new URL("live", location.href).href.replace("http", "ws"));
  socket.onmessage = ({ data }) => {
    const update = JSON.parse(data);
    const onlyGaze = !fresh && Object.keys(update).every((topic) => topic === "flip" || update[topic] === news[topic]);
    news = Object.assign(fresh ? {} : news, update);
    [fresh, heardMs] = [false, performance.now()];
    if (update.scene) trail = [];
    if (update.flip) trail = [...trail.slice(-TRAIL_FLIPS), update.flip[4]];
    if (!sceneIsDue) requestAnimationFrame(showScene);
    sceneIsDue = true;
    if (!onlyGaze) show();
  };
  socket.onclose = () => {
    show();
    setTimeout(connect, RETRY_MS);
  };
}

const connected = () => socket.readyState === WebSocket.OPEN;
const live = () => connected() && news.status && news.status.state !== "ended";
const currentFlip = () => (news.flip && news.flip[0] === news.scene?.tag ? news.flip : null);

function order(what) {
  if (connected()) socket.send(JSON.stringify(what));
  else alert("The console is not connected, so that was not done. Try again when it is.");
  document.activeElement.blur(); // Or the participant's space bar would press the button again.
}

function showScene() {
  sceneIsDue = false;
  if (!news.session) return;
  const [state, flip] = [news.status?.state, currentFlip()];
  const scene = ["starting", "trial"].includes(state) ? news.scene : null;
  drawScene($("#scene"), news.session.span_deg, scene, flip ? flip[3] : 0, trail);
}

function trials() {
  const standing = new Set(news.status?.standing);
  const showing = (trial) => Number(trial.tag.split("_").at(-1));
  return under("trial/").sort((a, b) => showing(a) - showing(b)).map((trial) => ({
    ...trial,
    counts: standing.has(trial.tag) || (trial.tag === news.scene?.tag && news.status?.state === "trial"),
    notes: news.flags?.[trial.tag],
    prediction: news[`prediction/${trial.tag}`],
  }));
}

/** A block's verdict or a device's warning stays up until two more trials are done. */
function latestWarning() {
  let trialsSince = 0;
  for (const text of messages()) {
    if (/^(Practice t|T)rial \d+:/.test(text)) trialsSince += 1;
    else if (trialsSince < 2 && text.includes("ATTENTION")) return text.slice(text.indexOf("ATTENTION"));
  }
  return "";
}

/** The one thing that the operator most needs to know: its tone, a headline, and what to do. */
function banner() {
  const { state, detail } = news.status ?? {};
  if (state === "ended" && detail) return ["alarm", "The session has stopped.", `${detail} Finished trials are saved.`];
  if (state === "ended") return ["off", "The session has ended.", "See the messages below."];
  if (news.idle) return ["off", "Waiting for a session.", "Start it in the dialog. This page follows by itself."];
  if (!connected()) return ["alarm", "No connection to the session.", "It may still be running: see the terminal."];
  if (!state) return ["off", "The session is starting."];
  const [tone, headline, advice] = STATES[state];
  const running = ["starting", "trial"].includes(state);
  if (state === "trial" && currentFlip()?.[1] !== "response" && performance.now() - heardMs > SILENCE_MS) {
    return ["alarm", "No news from the session.", "Look at the participant's screen."];
  }
  if (news.eye && running) return EYE[news.eye];
  if (!tone && news.attention?.focused === false) {
    return ["wait", "The participant's keys do not reach their window.", "Give the keyboard back, or click in that window."];
  }
  const last = trials().at(-1);
  if (state === "starting" && last?.gazeless && last.counts) {
    return ["wait", `${last.name} lost ${percent(last.gaze_loss)} of its gaze.`, "Look at the camera image."];
  }
  const warning = latestWarning();
  if (!tone && warning && state !== "calibrating") return ["wait", headline, warning];
  if (state === "paused") return [tone, headline, `${detail} Press Go on when you are both ready.`.trim()];
  if (state === "reading") return [tone, headline, `“${detail.length > 160 ? `${detail.slice(0, 160)}…` : detail}”`];
  return [tone, headline, detail || advice];
}

function showBanner() {
  const [tone, headline, advice = ""] = banner();
  $("#banner").className = tone;
  if ($("#headline").textContent !== headline) $("#headline").textContent = headline;
  if ($("#advice").textContent !== advice) $("#advice").textContent = advice;
  document.title = `${tone === "alarm" ? `${headline} ` : ""}motgaze console`;
}

const redoable = (practice) => news.status?.redoable.find(({ block }) => (block === 0) === practice);

function showControls() {
  const during = (...states) => Boolean(live()) && states.includes(news.status.state);
  const asked = (request) => during("starting", "trial") && Boolean(news.attention?.requests.includes(request));
  const offer = (selector, possible, request) => {
    $(selector).disabled = !possible || asked(request);
    $(selector).classList.toggle("asked", possible && asked(request));
  };
  $("[data-do=focus]").hidden = !(during("reading", "calibrating", "starting", "trial", "goodbye") && news.attention?.focused === false);
  $("[data-do=go_on]").hidden = !during("paused");
  $("#again").hidden = $("[data-do=override]").hidden = !during("poor_calibration");
  $("[data-do=quit]").hidden = !during("paused", "poor_calibration");
  offer("[data-do=pause]", during("reading", "starting", "trial"), "pause");
  offer("#calibrate", during("starting", "trial", "paused"), "recalibrate");
  offer("[data-do=stop]", during("trial"));
  offer("#flag", Boolean(live()) && flaggable().length > 0);
  const mayRedo = during("reading", "starting", "trial", "paused", "goodbye");
  offer("#redo-practice", mayRedo && Boolean(redoable(true)), "redo");
  offer("#redo-block", mayRedo && Boolean(redoable(false)), "redo");
  $("#redo-block span").textContent = redoable(false) ? `Redo block ${redoable(false).block}…` : "Redo the block…";
}

function showHeader({ participant, study, visit, gaze, real }) {
  $("#participant").textContent = participant;
  $("#study").textContent = visit ? `${study}, visit ${visit}` : study;
  $("#not-real").hidden = real;
  $("#not-real").textContent = `Not real data: ${["mouse", "simulated"].includes(gaze) ? `${gaze} gaze` : "a rehearsal"}`;
  if (!news.status) return;
  const { block, in_block, left_in_block, left_s, share_done } = news.status;
  const left = left_s < 60 ? "under a minute" : `about ${Math.round(left_s / 60)} min`;
  $("#place").textContent = left_in_block
    ? `${block} · trial ${in_block - left_in_block + 1} of ${in_block} · ${left} left, plus breaks`
    : "No trials left";
  $("#progress").value = share_done;
}

function showTrials({ max_gaze_loss, drift_limit_deg }) {
  const all = trials();
  const last = all.at(-1);
  $("#last").textContent = "No trial is finished yet.";
  if (last) {
    const { share, targets, why_not } = last.prediction ?? {};
    const model = !last.prediction ? "The model is still working."
      : why_not ? `No prediction. ${why_not}`
      : `With this gaze, the model keeps ${(share * targets).toFixed(1)} of ${targets} targets.`;
    const score = last.asked ? `${last.n_correct} of ${last.asked} correct, ` : "";
    $("#last").textContent = `${last.name}: ${score}${percent(last.gaze_loss)} of gaze lost. ${model}`;
  }
  drawBars($("#loss"), all, { value: (trial) => trial.gaze_loss, top: 1, limit: max_gaze_loss, label: percent });
  drawBars($("#drift"), all, {
    value: (trial) => trial.drift_deg, top: 2 * drift_limit_deg, limit: drift_limit_deg,
    label: (deg) => `${Number(deg.toFixed(1))}°`,
  });
  drawBars($("#correct"), all, {
    value: (trial) => (trial.asked ? trial.n_correct / trial.asked : null), top: 1, label: percent,
    dot: (trial) => trial.prediction?.share,
  });
}

function showCalibration({ span_deg, max_error_deg }) {
  const { looks = [], reason = "None yet.", passed = true, at } = news.calibration ?? {};
  drawLooks($("#looks"), span_deg, looks, max_error_deg);
  $("#verdict").textContent = reason;
  $("#verdict").className = passed ? "" : "bad";
  $("#calibrated-at").textContent = at ? `at ${at}. Gaze should lie within each ring.` : "";
}

function show() {
  showBanner();
  showControls();
  document.body.classList.toggle("off", !live());
  $("#said").replaceChildren(...messages().map((text) =>
    Object.assign(document.createElement("li"), { textContent: text, className: text.includes("ATTENTION") ? "bad" : "" })));
  $("#tablet").hidden = !news.tablet;
  if (news.tablet) [$("#tablet img").src, $("#tablet p").textContent] = [news.tablet.code, news.tablet.address];
  if (news.session) for (const part of [showHeader, showTrials, showCalibration]) part(news.session);
}

function flaggable() {
  const done = trials().reverse();
  // The trial that is meant may be running still, or have been stopped.
  const now = news.status?.state === "trial" ? "running now" : currentFlip() && "stopped; it comes again";
  if (!now || done[0]?.tag === news.scene.tag) return done;
  return [{ tag: news.scene.tag, name: `${news.scene.name} (${now})` }, ...done];
}

function ask(dialog, then) {
  dialog.returnValue = "";
  dialog.onclose = () => {
    if (dialog.returnValue) order(then());
    else if (live() && news.attention?.focused === false) order({ do: "focus" });
    else document.activeElement.blur();
  };
  dialog.showModal();
}

function confirmed(what, title, consequence, yes) {
  $("#confirming h2").textContent = title;
  $("#confirming p").textContent = consequence;
  $("#confirming .main").textContent = yes;
  ask($("#confirming"), () => what);
}

for (const button of document.querySelectorAll("[data-do]")) button.onclick = () => order({ do: button.dataset.do });
$("#flag").onclick = () => {
  $("#flagged").replaceChildren(...flaggable().map(({ name, tag }) => new Option(name, tag)));
  $("#note").value = "";
  ask($("#flagging"), () => ({ do: "flag", tag: $("#flagged").value, note: $("#note").value }));
};
$("#redo-practice").onclick = () => confirmed(
  { do: "redo", planned: redoable(true).planned }, "Repeat the practice?",
  "The participant reads the instructions and practises again. Then the session goes on where it was.", "Repeat it");
$("#redo-block").onclick = () => confirmed(
  { do: "redo", planned: redoable(false).planned }, `Redo block ${redoable(false).block}?`,
  "It starts again with a calibration, and has the same scenes. Its trials so far are kept, and the new "
  + "attempt is analysed in their place once it has as many.", "Redo it");
addEventListener("resize", show);
setInterval(showBanner, 1000);
connect();
