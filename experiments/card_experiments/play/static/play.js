// The play page. The server knows the rules and draws the table; this shows it and sends clicks.

const MILLISECONDS_TO_RETRY = 2000;

let setup = null; // what is the same for every game
let state = null; // the server's latest word on this tab's game
let chosen = null; // the key of the card that has been picked up
let replyTimer = null;
let lastRequest = Promise.resolve();

// Talking to the server

async function request(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const options = body ? { ...post, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(`The table does not answer. If card-envs play has stopped, start it with --web --port ${location.port}.`);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: "The table failed: see its terminal." }));
  throw Object.assign(new Error(detail), { status: response.status });
}

const ask = async (path, body) => (await request(path, body)).json();
const report = (error) => (byId("problem").textContent = error.message);

/** Fetch a state and show it. Requests go one at a time, so answers cannot overtake each other. */
function update(fetchState) {
  const main = document.querySelector("main");
  main.ariaBusy = "true";
  const mine = (lastRequest = lastRequest.then(async () => {
    clearTimeout(replyTimer);
    try {
      receive(await fetchState().catch(startAfresh));
    } catch (error) {
      report(error);
      if (state?.turn === "theirs") offerRetry(error);
    }
    if (mine === lastRequest) main.ariaBusy = "false";
  }));
  return mine;
}

/** A lost request is made again unasked. One that the server refused would only fail again. */
function offerRetry(error) {
  byId("moves").replaceChildren(onClick(make("button", "Try again", { className: "primary" }), reply));
  if (!(error.status < 500)) replyTimer = setTimeout(reply, MILLISECONDS_TO_RETRY);
}

/** The server refuses an action that names an old revision; the page then catches up. */
function send(action, { id, revision, log }, details = {}) {
  const post = (revision) => ask(`games/${id}/${action}`, { revision, ...details });
  return post(revision).catch(async (error) => {
    if (error.status !== 409) throw error;
    const now = await ask(`games/${id}`);
    // A restart can change the revision of a game that is just as it was shown.
    if (JSON.stringify(now.log) === JSON.stringify(log)) return post(now.revision);
    return { ...now, problem: action === "reply" ? "" : error.message };
  });
}

/** Act on the game as it is shown now. */
function act(action, details) {
  const shown = state;
  update(() => send(action, shown, details));
}

// Unlike a move, these go by the game as it will be once the requests before them are answered.
const undo = () => update(() => (state.can_undo ? send("undo", state) : state));
const reply = () =>
  update(async () => (state.turn === "theirs" ? { notice: state.notice, ...(await send("reply", state)) } : state));

async function deal() {
  const choice = { opponent: byId("opponent").value, seat: Number(byId("seat").value) };
  await update(() => ask("games", { ...choice, replaces: state?.id }));
  (choices()[0] ?? byId("prompt")).focus({ preventScroll: true });
}

function openGame() {
  const id = location.hash.slice(1);
  return /^[\w-]+$/.test(id) ? ask(`games/${id}`) : startGame();
}

/** The command that now answers cannot go on with this tab's game, and may offer another. */
async function startAfresh(error) {
  if (error.status !== 404) throw error;
  await setUp();
  return startGame(error.message);
}

async function startGame(cause = "") {
  const game = await ask("games", {});
  const resumed = game.is_resumed && `Your saved game goes on, after move ${game.moves_made}.`;
  return { ...game, notice: `${cause} ${resumed || (cause && "Here is a new one.")}`.trim() };
}

async function setUp() {
  setup = await ask("setup");
  document.title = setup.title;
  document.documentElement.style.setProperty("--players", setup.players);
  byId("title").textContent = setup.variant;
  byId("rules-text").replaceChildren(...sections(setup.rules));
  byId("opponent").replaceChildren(...setup.opponents.map((name) => new Option(name, name)));
  const seats = [...Array(setup.players).keys()];
  byId("seat").replaceChildren(...seats.map((seat) => new Option(seat ? seat : "0 (starts)", seat)));
}

function receive(next) {
  // The game before a new one stays open, and the browser's Back button returns to it.
  const isAnother = state && location.hash === `#${state.id}` && next.id !== state.id;
  history[isAnother ? "pushState" : "replaceState"](null, "", `#${next.id}`);
  state = next;
  chosen = state.moves.find((move) => move.name === state.hint)?.clicks[0] ?? null;
  show();
  if (state.turn === "theirs") replyTimer = setTimeout(reply, byId("pace").value);
}

/** A link that fails says nothing, so the file is asked for first. */
async function download() {
  const path = `games/${state.id}/replay`;
  await request(path);
  make("a", "", { href: `api/${path}`, download: "" }).click();
}

/** The server keeps the page that it has made, so it is fetched twice and made once. */
async function review({ target: button }) {
  const [path, label] = [`games/${state.id}/review`, button.textContent];
  Object.assign(button, { disabled: true, textContent: "Judging every move…" });
  await request(path).then(() => location.assign(`api/${path}`), report);
  Object.assign(button, { disabled: false, textContent: label });
}

// Showing the game

function show() {
  document.body.dataset.turn = state.turn;
  showPicture(state[layout()].svg, state.last_move);
  showChoices();
  showNews();
  byId("description").textContent = state.description;
  byId("problem").textContent = state.problem ?? "";
  byId("notice").textContent = state.notice ?? "";
  byId("ending").textContent = state.ending;
  byId("file").textContent = state.file && `Saved after every move, in ${state.file}`;
  byId("log").start = state.moves_made;
  byId("log").replaceChildren(
    ...state.log.map(({ text, mine }) => make("li", text, { className: mine ? "mine" : "" })).reverse(),
  );
  byId("piles").replaceChildren(...sections(state.piles));
  byId("piles").parentElement.hidden = !byId("piles").children.length;
  byId("hint").disabled = state.turn !== "mine";
  byId("undo").disabled = !state.can_undo;
  byId("download").disabled = state.turn !== "over";
}

/** All that happened since the person's own move; or else that move. */
function showNews() {
  const told = state.news.length ? state.news : state.log.slice(-1).map(({ text }) => text);
  byId("news").replaceChildren(...told.map((text) => make("p", text)));
  byId("told").hidden = !told.length;
  byId("toll").textContent = state.toll;
}

function sections(texts) {
  return Object.entries(texts).flatMap(([name, text]) => [make("h2", name), make("p", text || "Nothing")]);
}

function showChoices() {
  const onward = state.moves.filter((move) => chosen && move.clicks[0] === chosen);
  const plain = state.moves.filter((move) => !move.clicks.length);
  const hinted = state.moves.find((move) => move.name === state.hint);
  const { targets } = state[layout()];

  const cards = targets.filter(({ key }) => state.moves.some((move) => move.clicks[0] === key));
  const places = onward.flatMap((move) =>
    targets.filter(({ key }) => key === move.clicks[1]).map((target) => destination(target, move)),
  );
  byId("targets").replaceChildren(...cards.map(card), ...places);
  byId("moves").replaceChildren(...[...onward, ...plain].map(moveButton));
  if (state.turn === "over") {
    byId("moves").append(
      onClick(make("button", "Review this game", { className: "primary" }), review),
      onClick(make("button", "Play again"), chooseGame),
    );
  }
  const next = places.length ? "Now choose where it goes." : "Now choose a move for it.";
  const prompt = chosen ? next : state.prompt;
  byId("prompt").textContent = hinted ? `Hint: ${hinted.label}` : prompt;

  // The buttons are new, so the keyboard needs a place among them.
  const first = document.querySelector(".hinted") ?? places[0] ?? choices()[0];
  const isAdrift = [document.body, byId("prompt")].includes(document.activeElement);
  if (usesKeyboard && (hinted || isAdrift)) first?.focus();
}

function overlay({ key, label, x, y, width, height }) {
  const picture = state[layout()];
  const across = (length) => `${(100 * length) / picture.width}%`;
  const down = (length) => `${(100 * length) / picture.height}%`;
  const button = make("button", "", { className: "target", ariaLabel: label, title: label });
  button.dataset.key = key;
  Object.assign(button.style, { left: across(x), top: down(y), width: across(width), height: down(height) });
  return button;
}

function card(target) {
  const button = overlay(target);
  button.ariaPressed = String(target.key === chosen);
  button.classList.toggle("other", chosen !== null && target.key !== chosen);
  const [move, ...others] = state.moves.filter(({ clicks }) => clicks[0] === target.key);
  if (!others.length && move.clicks.length === 1) return playing(button, move);
  return onClick(button, () => choose(target.key === chosen ? null : target.key));
}

function destination(target, move) {
  const button = overlay({ ...target, label: move.label });
  button.classList.add("destination");
  return playing(button, move);
}

function moveButton(move) {
  const button = make("button", move.label);
  button.classList.toggle("onward", move.clicks.length > 0);
  button.classList.toggle("primary", move.name === "end");
  return playing(button, move);
}

function playing(button, move) {
  button.classList.toggle("hinted", move.name === state.hint);
  return onClick(button, () => act("move", { move: move.name }));
}

function choose(key) {
  const previous = chosen;
  chosen = key;
  state.hint = null;
  showChoices();
  if (usesKeyboard && !key) choices().find((button) => button.dataset.key === previous)?.focus();
}

function chooseGame() {
  if (state) [byId("opponent").value, byId("seat").value] = [state.opponent, state.seat];
  describeOpponent();
  byId("new-game").showModal();
}

function describeOpponent() {
  byId("about").textContent = setup?.about[byId("opponent").value] || "Your own agent.";
}

// Mouse and keyboard

let usesKeyboard = false;
const choices = () =>
  [...document.querySelectorAll("#targets button, #moves button")].filter((button) => button.offsetParent);

/** The second click of a double click is dropped: it would land on whatever came next. */
function onClick(button, action) {
  button.addEventListener("click", (event) => event.detail > 1 || action(event));
  return button;
}

function onKey(event) {
  usesKeyboard = true;
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (!state || isModified || event.target.closest("dialog, select, #log")) return;
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  const shortcut = { h: "hint", u: "undo" }[event.key.toLowerCase()];
  if (step) {
    const buttons = choices();
    buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length)?.focus();
  } else if (event.key === "Escape") {
    choose(null);
  } else if (shortcut && !event.repeat) {
    byId(shortcut).click();
  }
}

addEventListener("keydown", onKey);
addEventListener("pointerdown", () => (usesKeyboard = false));
addEventListener("hashchange", () => update(openGame));
phone.addEventListener("change", () => state && show());
onClick(byId("hint"), () => act("hint"));
byId("undo").addEventListener("click", undo); // two quick clicks mean two moves
byId("opponent").addEventListener("change", describeOpponent);
onClick(byId("deal"), deal);
onClick(byId("show-new-game"), chooseGame);
onClick(byId("show-rules"), () => byId("rules").showModal());
onClick(byId("download"), () => download().catch(report));
byId("pace").value = localStorage.pace ?? byId("pace").value;
byId("pace").addEventListener("change", () => (localStorage.pace = byId("pace").value));

update(async () => {
  await setUp();
  return openGame();
});
