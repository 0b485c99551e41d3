
// Shows the card of the two runs that are chosen.
(() => {
  const [second, first] = document.querySelectorAll("#chooser select");
  if (!first) return;
  let shown = document.querySelector(".pair.chosen");

  function show() {
    // A run against itself says nothing, so that choice swaps the two.
    if (first.value === second.value) {
      [first.value, second.value] = [shown.dataset.second, shown.dataset.first];
    }
    const card = document.querySelector(`.pair[data-first="${first.value}"][data-second="${second.value}"]`);
    shown.classList.remove("chosen");
    card.classList.add("chosen");
    shown = card;
  }

  first.addEventListener("change", show);
  second.addEventListener("change", show);
  addEventListener("pageshow", show); // the browser may bring back an earlier choice
})();
