// The play page. The server knows the rules and draws the table; this shows it and sends clicks.

let state = null; // the server's latest word on this tab's game
let chosen = null; // the key of the card that has been picked up
let replyTimer = null;
let lastRequest = Promise.resolve();

// Talking to the server

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" } };
  const options = body ? { ...post, body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The table does not answer. Is card-envs play still running?");
  });
  const answer = await response.json().catch(() => ({ detail: "The table failed: see its terminal." }));
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  return answer;
}

/** Fetch a state and show it. Requests go one at a time, so answers cannot overtake each other. */
function update(request) {
  const main = document.querySelector("main");
  clearTimeout(replyTimer);
  main.ariaBusy = "true";
  const mine = (lastRequest = lastRequest.then(async () => {
    try {
      byId("problem").textContent = "";
      receive(await request());
    } catch (error) {
      byId("problem").textContent = error.message;
    }
    if (mine === lastRequest) main.ariaBusy = "false";
  }));
}

/** The server refuses an action that names an old revision; the page then catches up. */
function send(action, { id, revision }, details = {}) {
  return ask(`games/${id}/${action}`, { revision, ...details }).catch((error) => {
    if (error.status !== 409) throw error;
    return ask(`games/${id}`);
  });
}

/** Act on the game as it is shown now. */
function act(action, details) {
  const shown = state;
  update(() => send(action, shown, details));
}

/** Unlike a move, this still makes sense after a reply that is on its way. */
const undo = () => update(() => send("undo", state));

function deal() {
  const choice = { opponent: byId("opponent").value, seat: Number(byId("seat").value) };
  update(() => ask("games", { ...choice, replaces: state?.id }));
}

async function openGame() {
  const id = location.hash.slice(1);
  if (!/^[\w-]+$/.test(id)) return ask("games", {});
  return ask(`games/${id}`).catch((error) => {
    if (error.status !== 404) throw error;
    byId("problem").textContent = `${error.message} Here is a new one.`;
    return ask("games", {});
  });
}

function receive(next) {
  state = next;
  history.replaceState(null, "", `#${state.id}`);
  chosen = state.moves.find((move) => move.name === state.hint)?.clicks[0] ?? null;
  show();
  clearTimeout(replyTimer);
  if (state.turn === "theirs") replyTimer = setTimeout(() => act("reply"), byId("pace").value);
}

// Showing the game

function show() {
  document.body.dataset.turn = state.turn;
  const { svg, width, height } = state[layout()];
  showPicture(svg, state.last_move);
  byId("table").style.setProperty("--aspect", width / height);
  showChoices();
  byId("description").textContent = state.description;
  byId("latest").textContent = state.log.at(-1)?.text ?? "";
  byId("log").start = state.moves_made;
  byId("log").replaceChildren(
    ...state.log.map(({ text, mine }) => make("li", text, { className: mine ? "mine" : "" })).reverse(),
  );
  byId("piles").replaceChildren(...sections(state.piles));
  byId("hint").disabled = state.turn !== "mine";
  byId("undo").disabled = !state.can_undo;
  byId("download").disabled = state.turn !== "over";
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
    byId("moves").append(onClick(make("button", "Play again", { className: "primary" }), chooseGame));
  }
  const prompt = chosen ? "Now choose where it goes." : state.prompt;
  byId("prompt").textContent = hinted ? `Hint: ${hinted.label}` : prompt;

  // The buttons are new, so the keyboard needs a place among them.
  const first = document.querySelector(".hinted") ?? places[0] ?? choices()[0];
  if (usesKeyboard && (hinted || document.activeElement === document.body)) first?.focus();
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
  button.classList.toggle("primary", !move.clicks.length && move === state.moves.at(-1));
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
  byId("new-game").showModal();
}

// Mouse and keyboard

let usesKeyboard = false;
const choices = () =>
  [...document.querySelectorAll("#targets button, #moves button")].filter((button) => button.offsetParent);

/** The second click of a double click is dropped: it would land on whatever came next. */
function onClick(button, action) {
  button.addEventListener("click", (event) => event.detail > 1 || action());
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
onClick(byId("undo"), undo);
onClick(byId("deal"), deal);
onClick(byId("show-new-game"), chooseGame);
onClick(byId("show-rules"), () => byId("rules").showModal());
onClick(byId("download"), () => make("a", "", { href: `api/games/${state.id}/replay`, download: "" }).click());
byId("pace").value = localStorage.pace ?? byId("pace").value;
byId("pace").addEventListener("change", () => (localStorage.pace = byId("pace").value));

update(async () => {
  const setup = await ask("setup");
  document.title = setup.title;
  byId("title").textContent = setup.variant;
  byId("rules-text").replaceChildren(...sections(setup.rules));
  byId("opponent").replaceChildren(...setup.opponents.map((name) => new Option(name, name)));
  for (let seat = 0; seat < setup.players; seat++) {
    byId("seat").add(new Option(seat ? seat : "0 (starts)", seat));
  }
  return openGame();
});
