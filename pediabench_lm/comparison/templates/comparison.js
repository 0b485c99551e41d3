// Shows the card of the two runs that are chosen. The address keeps the choice.
(() => {
  const [second, first] = document.querySelectorAll("#chooser select");
  if (!first) return;
  const cards = [...document.querySelectorAll(".pair")];
  const cardOf = (run, against) => cards.find(({ dataset }) => dataset.second === run && dataset.first === against);
  let shown;

  function show(card) {
    shown = card;
    for (const other of cards) other.classList.toggle("chosen", other === card);
    [second.value, first.value] = [card.dataset.second, card.dataset.first];
  }

  function fromAddress() {
    const view = new URLSearchParams(location.search);
    show(cardOf(view.get("run"), view.get("against")) ?? cards[0]);
  }

  document.getElementById("chooser").addEventListener("change", () => {
    // A run against itself says nothing, so that choice swaps the two.
    show(cardOf(second.value, first.value) ?? cardOf(shown.dataset.first, shown.dataset.second));
    keepInAddress(new URLSearchParams({ run: second.value, against: first.value }), "differences");
  });
  addEventListener("popstate", fromAddress);
  fromAddress();
})();
