// The replay page. Every picture and number was worked out when the page was written.

const replay = JSON.parse(byId("replay").textContent);
const { figure, axis, curves, mistakes, slips, luck, notes } = replay.review;
const last = replay.moves.length;
const SEAT_COLOURS = ["#f2c14e", "#7fd4ff", "#8be3a4", "#d9a8ff", "#f6f3e7", "#ffb3d1"];
const CURVE = { width: 280, height: 100 };
const CARD = { width: 72, height: 100, rx: 6 };
const AROUND_CARD = { x: -7, y: -7, width: 86, height: 114, rx: 12 }; // both moves may name one card
const MOST_BANDS = 2; // more would hide the curves
const MILLISECONDS_A_MOVE = 700;

let at = 0; // how many moves have been made
let runner = null;

const percent = (share) => `${Math.round(100 * share)}%`;
const colour = (seat) => SEAT_COLOURS[seat % SEAT_COLOURS.length];
const curveX = (move) => (CURVE.width * move) / Math.max(1, last);
const curveY = (share) => CURVE.height * (1 - share);
const note = (text) => make("p", text, { className: "note" });

/** A mistake goes by the number that its move has in the list. */
const titleOf = ({ step, seat }) => `Move ${step + 1}, by ${replay.names[seat]}`;

/** A seat's moves and chances give its hand away, so another seat's view leaves them out. */
const isInView = (seat) => ["all", String(seat)].includes(byId("viewpoint").value);
const seatsInView = () => [...replay.names.keys()].filter(isInView);
const mistakesInView = () => mistakes.filter(({ seat }) => isInView(seat));

function shape(tag, attributes) {
  const element = document.createElementNS(byId("curve").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

// What changes with the move

function show(move) {
  at = Math.max(0, Math.min(last, move));
  const { opening, definitions, frames, elements } = replay.pictures;
  const marks = frames[layout()][byId("viewpoint").value][at].map((index) => elements[index]);
  const latest = replay.moves[at - 1];
  const mistake = mistakesInView().find(({ step }) => step === at);
  showPicture(`${opening[layout()]}${definitions}${marks.join("")}</svg>`, mistake ? "" : latest?.name ?? "");
  byId("picture").ariaLabel = `The table after move ${at}`;
  byId("slider").value = at;
  byId("count").textContent = mistake ? `Before move ${at + 1} of ${last}` : `Move ${at} of ${last}`;
  byId("sentence").textContent = latest?.sentence ?? "The start.";
  byId("play-on").hidden = at === last && replay.is_over;
  byId("take-over").textContent = `${replay.play_on} ${at}`;
  showVerdict(mistake);
  showChances();
  showPlaceInLists(mistake ? at : at - 1);
  showChoices();
  rememberPlace();
  if (at === last) run(false);
}

function showVerdict(mistake) {
  byId("verdict").replaceChildren(at === last ? replay.ending : "");
  if (!mistake) return;
  const [played, better] = mistake.sentences;
  byId("verdict").append(
    make("span", `${titleOf(mistake)}: ${played}`, { className: "played" }),
    " ",
    make("span", better, { className: "better" }),
  );
  outlineCards(mistake.better, "better", CARD);
  outlineCards(replay.moves[at].name, "played", AROUND_CARD);
}

function outlineCards(move, kind, bounds) {
  for (const card of cardsNamedIn(move)) {
    const outline = shape("rect", { ...bounds, class: `outline ${kind}`, transform: card.getAttribute("transform") });
    byId("picture").firstChild.append(outline);
  }
}

function showChances() {
  byId("cursor").setAttribute("d", `M${curveX(at)} 0V${CURVE.height}`);
  const entries = seatsInView().map((seat) => {
    const [step, , , , text] = curves[seat].findLast(([step]) => step <= at);
    const entry = make("span", `${replay.names[seat]}: ${text}` + (step === at ? "" : `, as last measured at move ${step}`));
    entry.style.color = colour(seat);
    return entry;
  });
  byId("legend").replaceChildren(...entries);
}

/** The lists mark the move that the count names: the last one, or a mistake that comes next. */
function showPlaceInLists(step) {
  const log = byId("log");
  for (const entry of document.querySelectorAll("[data-step]")) {
    entry.ariaCurrent = String(Number(entry.dataset.step) === step);
  }
  const line = log.children[Math.max(0, step)];
  if (line) log.scrollTop = line.offsetTop - log.clientHeight / 2;
}

function showChoices() {
  const next = replay.moves[at];
  byId("choices-title").textContent = next ? `Next: ${replay.names[next.seat]}` : "Next";
  if (!next) return byId("choices").replaceChildren(note(replay.ending));
  if (!isInView(next.seat)) return byId("choices").replaceChildren(note("Hidden in this view."));
  byId("choices-title").append(`, with the probabilities of ${replay.commentators[next.seat]}`);
  const rows = next.choices.map(([label, share, made]) => {
    const row = make("div", "", { className: made ? "choice made" : "choice" });
    row.style.setProperty("--share", percent(share));
    row.append(make("span", made ? `${label} (played)` : label), make("span", percent(share)));
    return row;
  });
  byId("choices").replaceChildren(...rows);
}

// What changes with the viewpoint

function showReview() {
  const shown = mistakesInView();
  const banded = seatsInView().length <= MOST_BANDS ? seatsInView() : [];
  byId("lines").replaceChildren(...banded.map(bandOf), ...seatsInView().map(curveOf));
  byId("no-bands").hidden = banded.length > 0;
  byId("marks").replaceChildren(...shown.filter(({ sure }) => sure).map(markOf));
  byId("mistakes").replaceChildren(
    ...(shown.length ? shown.map(buttonOf) : [note("No turn was found to cost anything.")]),
    ...seatsInView().filter((seat) => seat in slips).map((seat) => make("p", slips[seat])),
  );
  byId("next-mistake").disabled = !shown.length;
  byId("luck").replaceChildren(...seatsInView().flatMap(luckOf));
  [...byId("log").children].forEach((line, move) => {
    line.classList.toggle("mistake", shown.some(({ step, sure }) => sure && step === move));
  });
}

// A curve has a point for each move that was measured: [move, estimate, low, high, text].
const pointsOf = (seat, column) => curves[seat].map((point) => [curveX(point[0]), curveY(point[column])]);

function heightAt(seat, move) {
  const [[from, first], [to, second]] = [curves[seat].findLast(([n]) => n <= move), curves[seat].find(([n]) => n >= move)];
  return first + ((second - first) * (move - from)) / (to - from || 1);
}

function bandOf(seat) {
  return shape("polygon", { points: [...pointsOf(seat, 2), ...pointsOf(seat, 3).reverse()].join(" "), fill: colour(seat) });
}

function curveOf(seat) {
  return shape("polyline", { points: pointsOf(seat, 1).join(" "), stroke: colour(seat) });
}

function markOf({ step, seat }) {
  const mark = shape("circle", { cx: curveX(step), cy: curveY(heightAt(seat, step)), r: 4.5, stroke: colour(seat) });
  mark.dataset.step = step;
  return mark;
}

function buttonOf({ step, seat, sure, sentences }) {
  const button = make("button", sentences.join(" "), { className: sure ? "" : "unsure" });
  button.prepend(make("b", titleOf({ step, seat })));
  button.firstChild.style.color = colour(seat);
  button.dataset.step = step;
  return button;
}

function luckOf(seat) {
  const [[, ...headings], [name, ...figures]] = [luck[0], luck[seat + 1]];
  const [title, list] = [make("b", name), make("dl")];
  title.style.color = colour(seat);
  list.append(...headings.flatMap((heading, n) => [make("dt", heading), make("dd", figures[n])]));
  return [title, list];
}

// Moving about

/** Whoever steps by hand wants the playback to stop. */
function goTo(move) {
  run(false);
  show(move);
}

function goToNextMistake() {
  const steps = mistakesInView().map(({ step }) => step).sort((a, b) => a - b);
  if (steps.length) goTo(steps.find((step) => step > at) ?? steps[0]);
}

function run(on) {
  clearInterval(runner);
  runner = on ? setInterval(() => show(at + 1), MILLISECONDS_A_MOVE) : null;
  byId("run").textContent = on ? "Pause" : "Play";
  if (on && at === last) show(0);
}

function rememberPlace() {
  const hasAddress = location.protocol !== "about:"; // a notebook's frame has none
  if (hasAddress) history.replaceState(null, "", `#at=${at}&show=${byId("viewpoint").value}`);
}

function recallPlace() {
  const place = new URLSearchParams(location.hash.slice(1));
  byId("viewpoint").value = place.get("show");
  byId("viewpoint").value ||= "all";
  showReview();
  goTo(parseInt(place.get("at")) || 0);
}

function onCurveClick(event) {
  const toCurve = byId("curve").getScreenCTM().inverse();
  const { x } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCurve);
  goTo(Number(event.target.dataset.step ?? Math.round((last * x) / CURVE.width)));
}

function onListClick(event) {
  const entry = event.target.closest("[data-step]");
  if (!entry) return;
  const step = Number(entry.dataset.step);
  goTo(mistakesInView().some((mistake) => mistake.step === step) ? step : step + 1);
  byId("stage").scrollIntoView({ block: "nearest" });
}

function onKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const target = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
  if (event.key.toLowerCase() === "m") goToNextMistake();
  else if (target !== undefined) goTo(target);
  else return;
  event.preventDefault();
}

replay.names.forEach((name, seat) => byId("viewpoint").add(new Option(`what ${name} sees`, seat)));
replay.moves.forEach(({ sentence }, step) => {
  byId("log").appendChild(make("li", sentence)).dataset.step = step;
});
const tick = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000].find((size) => last <= 6 * size);
for (let move = 0; move <= last; move += tick) {
  byId("ticks").appendChild(shape("text", { x: curveX(move), y: 116 })).textContent = move;
}
Object.assign(byId("to-table"), { href: replay.table, hidden: !replay.table });
byId("curve-title").textContent = byId("curve").ariaLabel = `Each seat's ${figure}`;
[...byId("levels").children].forEach((label, n) => (label.textContent = axis[n]));
byId("notes").textContent = notes.join(" ");
byId("slider").max = last;

byId("back").onclick = () => goTo(at - 1);
byId("next").onclick = () => goTo(at + 1);
byId("run").onclick = () => run(!runner);
byId("next-mistake").onclick = goToNextMistake;
byId("slider").oninput = (event) => goTo(event.target.valueAsNumber);
byId("curve").onclick = onCurveClick;
byId("log").onclick = byId("mistakes").onclick = onListClick;
byId("viewpoint").onchange = phone.onchange = () => {
  showReview();
  show(at);
};
addEventListener("keydown", onKey);
addEventListener("hashchange", recallPlace);
recallPlace();
