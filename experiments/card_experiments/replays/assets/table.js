// What the play page and the replay page share.

const byId = (id) => document.getElementById(id);
const phone = matchMedia("(max-width: 620px)");
const layout = () => (phone.matches ? "narrow" : "wide");

/** A new element. Its text is never read as markup. */
function make(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

/** Show a table, with a glow on the cards that the last move names. */
function showPicture(svg, lastMove) {
  byId("picture").innerHTML = svg;
  const figures = lastMove.split(" ").flatMap((word) => [`#card-${word}`, `#plain-${word}`]);
  for (const card of byId("picture").querySelectorAll("svg > use")) {
    card.classList.toggle("moved", figures.includes(card.getAttribute("href")));
  }
}
