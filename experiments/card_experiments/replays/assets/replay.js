// The replay page. Every picture and number was worked out when the page was written.

const replay = JSON.parse(byId("replay").textContent);
const last = replay.moves.length;
const SEAT_COLOURS = ["#f2c14e", "#7fd4ff", "#ff8f7d", "#8be3a4", "#d9a8ff", "#f6f3e7"];
const CURVE = { width: 280, height: 100 };
const MILLISECONDS_A_MOVE = 700;

let at = 0; // how many moves have been made
let runner = null;

const percent = (share) => `${Math.round(100 * share)}%`;
const curveX = (move) => (CURVE.width * move) / Math.max(1, last);

/** A seat's moves and chances give its hand away, so another seat's view leaves them out. */
const isInView = (seat) => ["all", String(seat)].includes(byId("viewpoint").value);

function goTo(move) {
  at = Math.max(0, Math.min(last, move));
  const { opening, definitions, frames, elements } = replay.pictures;
  const marks = frames[layout()][byId("viewpoint").value][at].map((index) => elements[index]);
  const latest = replay.moves[at - 1];
  showPicture(`${opening[layout()]}${definitions}${marks.join("")}</svg>`, latest?.name ?? "");
  byId("picture").ariaLabel = `The table after move ${at}`;
  byId("slider").value = at;
  byId("count").textContent = `Move ${at} of ${last}`;
  byId("sentence").textContent = latest?.sentence ?? "The start.";
  byId("take-over").textContent =
    `card-envs play --resume FILE --at ${at}\n\nReplay.load("FILE").table(${at})`;
  showChances();
  showChoices();
  if (at === last) run(false);
}

function showChances() {
  byId("cursor").setAttribute("d", `M${curveX(at)} 0V${CURVE.height}`);
  byId("legend").replaceChildren();
  byId("curve").querySelectorAll("polyline").forEach((line, seat) => {
    line.style.display = isInView(seat) ? "" : "none";
    const entry = make("span", `${replay.names[seat]}: ${percent(replay.chances.curves[seat][at])}`);
    entry.style.color = SEAT_COLOURS[seat];
    if (isInView(seat)) byId("legend").append(entry);
  });
}

function showChoices() {
  const next = replay.moves[at];
  const note = (text) => byId("choices").replaceChildren(make("p", text, { className: "note" }));
  byId("choices-title").textContent = next ? `Next: ${replay.names[next.seat]}` : "Next";
  if (!next) return note(replay.ending);
  if (!isInView(next.seat)) return note("Hidden in this view.");
  byId("choices-title").append(`, with the probabilities of ${replay.judges[next.seat]}`);
  const rows = next.choices.map(([label, share, made]) => {
    const row = make("div", "", { className: made ? "choice made" : "choice" });
    row.style.setProperty("--share", percent(share));
    row.append(make("span", made ? `${label} (played)` : label), make("span", percent(share)));
    return row;
  });
  byId("choices").replaceChildren(...rows);
}

function run(on) {
  clearInterval(runner);
  runner = on ? setInterval(() => goTo(at + 1), MILLISECONDS_A_MOVE) : null;
  byId("run").textContent = on ? "Pause" : "Play";
  if (on && at === last) goTo(0);
}

replay.names.forEach((name, seat) => {
  byId("viewpoint").add(new Option(`what ${name} sees`, seat));
  const line = document.createElementNS(byId("curve").namespaceURI, "polyline");
  const points = replay.chances.curves[seat].map((share, move) => [curveX(move), CURVE.height * (1 - share)]);
  line.setAttribute("points", points.join(" "));
  line.setAttribute("stroke", SEAT_COLOURS[seat]);
  byId("cursor").before(line);
});
byId("curve-note").textContent = replay.chances.note;
byId("slider").max = last;

byId("back").onclick = () => goTo(at - 1);
byId("next").onclick = () => goTo(at + 1);
byId("run").onclick = () => run(!runner);
byId("slider").oninput = (event) => goTo(event.target.valueAsNumber);
byId("viewpoint").onchange = phone.onchange = () => goTo(at);
byId("curve").onclick = (event) => {
  const { left, width } = byId("curve").getBoundingClientRect();
  goTo(Math.round((last * (event.clientX - left)) / width));
};
addEventListener("keydown", (event) => {
  const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
  if (target === undefined || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  goTo(target);
});
goTo(0);
