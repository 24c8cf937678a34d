// What the play page and the replay page share.

const byId = (id) => document.getElementById(id);
const phone = matchMedia("(max-width: 620px)");
const layout = () => (phone.matches ? "narrow" : "wide");

/** A new element. Its text is never read as markup. */
function make(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function cardsNamedIn(move) {
  const figures = move.split(" ").flatMap((word) => [`#card-${word}`, `#plain-${word}`]);
  return [...byId("picture").querySelectorAll("svg > use")].filter((card) =>
    figures.includes(card.getAttribute("href")),
  );
}

/** Show a table, with a glow on the cards that the last move names. */
function showPicture(svg, lastMove) {
  byId("picture").innerHTML = svg;
  const { width, height } = byId("picture").firstChild.viewBox.baseVal;
  byId("table").style.setProperty("--aspect", width / height);
  for (const card of cardsNamedIn(lastMove)) card.classList.add("moved");
}
