// Sorting and filtering. Neither changes a rank.
(() => {
  const nameOf = (cell) => (cell.querySelector("a") || cell).textContent.trim();

  function compare(first, second) {
    if ("value" in first.dataset) return first.dataset.value - second.dataset.value;
    return nameOf(first).localeCompare(nameOf(second), undefined, { numeric: true });
  }

  function sortBy(header) {
    const opposite = { ascending: "descending", descending: "ascending" };
    const direction = opposite[header.getAttribute("aria-sort")] || header.dataset.first;
    for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction);
    const body = header.closest("table").tBodies[0];
    const sign = direction === "ascending" ? 1 : -1;
    const cell = (row) => row.cells[header.cellIndex];
    body.append(...[...body.rows].sort((first, second) => sign * compare(cell(first), cell(second))));
  }

  for (const header of document.querySelectorAll("th[data-first]")) {
    header.addEventListener("click", () => sortBy(header));
  }

  const [search, track, columns] = ["search", "track", "columns"].map((id) => document.getElementById(id));
  if (!search) return;

  function filter() {
    const plain = (text) => text.normalize("NFKC").trim().toLowerCase();
    const rankings = [...document.querySelectorAll(".ranking")];
    for (const ranking of rankings) {
      const rows = [...ranking.querySelectorAll("tbody tr")];
      for (const row of rows) {
        row.hidden = !plain(nameOf(row.querySelector(".name"))).includes(plain(search.value));
      }
      const otherTrack = track.value !== "" && track.value !== ranking.dataset.track;
      ranking.hidden = otherTrack || rows.every((row) => row.hidden);
    }
    document.getElementById("no-match").hidden = rankings.some((ranking) => !ranking.hidden);
    document.getElementById("rankings").dataset.columns = columns.value;
  }

  for (const control of [search, track, columns]) control.addEventListener("input", filter);
  addEventListener("pageshow", filter); // going back restores the controls
})();
