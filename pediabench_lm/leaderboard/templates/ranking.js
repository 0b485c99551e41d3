// Sorting, filtering and the switch between standard and all entries. The address keeps the view.
(() => {
  const all = (selector, inside = document) => [...inside.querySelectorAll(selector)];
  const controls = all(".choosers input, .choosers select");
  const tables = all("table.scores").map((table) => ({
    table,
    key: `sort-${table.closest("article").id}`,
    rows: [...table.tBodies[0].rows],
    headers: all("th[data-column]", table),
  }));
  const section = document.getElementById("rankings");
  const switches = all(".choosers button");
  const opening = section.dataset.entries;
  let view;

  // "qwen 72b" finds Qwen-72B.
  const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_-]/g, "");

  function sort({ table, key, rows, headers }) {
    const [column, asked] = (view.get(key) || "").split(".");
    // A column that the other choice of scores hides cannot explain the order.
    const hidden = section.dataset.columns === "types" ? "by-group" : "by-type";
    const chosen = headers.find((h) => h.dataset.column === column && !h.classList.contains(hidden));
    const header = chosen || table.querySelector("th[data-default]");
    const isKnown = chosen && ["ascending", "descending"].includes(asked);
    const direction = isKnown ? asked : header.dataset.first;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", direction);
    const sign = table.closest("article").querySelector(".sorted-by");
    const name = [...header.querySelector("button").childNodes].map((node) => node.cloneNode(true));
    sign.lastElementChild.replaceChildren(...name, direction === "ascending" ? " ↑" : " ↓");
    sign.hidden = !chosen;

    const order = direction === "ascending" ? 1 : -1;
    function compare(...pair) {
      const [a, b] = pair.map((row) => row.cells[header.cellIndex]?.dataset.value ?? "");
      if (a === "" || b === "") return (a === "") - (b === ""); // no figure comes last
      const byName = header.dataset.column === "name";
      return order * (byName ? a.localeCompare(b, undefined, { numeric: true }) : a - b);
    }
    table.tBodies[0].append(...[...rows].sort(compare));
  }

  // Scrolls a table sideways until a cell is whole, and clear of the pinned names.
  function reveal(cell) {
    const frame = cell.closest(".scroll");
    const pinned = cell.closest("table").querySelector("thead .name");
    if (cell.matches(".name")) return;
    if (cell.matches(".rank")) return void (frame.scrollLeft = 0);
    const [box, edge, names] = [cell, frame, pinned].map((part) => part.getBoundingClientRect());
    if (box.left < names.right) frame.scrollLeft -= Math.ceil(names.right - box.left);
    else if (box.right > edge.right) frame.scrollLeft += Math.ceil(box.right - edge.right);
  }

  function filter() {
    const [search, track, columns] = controls.map((control) => control.value);
    const entries = ["standard", "all"].find((name) => name === view.get("entries")) ?? opening;
    Object.assign(section.dataset, { columns, entries });
    for (const button of switches) button.setAttribute("aria-pressed", button.dataset.entries === entries);

    const [matching, shown] = [new Set(), new Set()];
    for (const { table, rows } of tables) {
      const card = table.closest("article");
      const otherTrack = track !== "" && track !== (card.dataset.track ?? track);
      for (const row of rows) {
        const matches = plain(row.dataset.search).includes(plain(search));
        row.hidden = !matches || otherTrack || (entries === "standard" && row.matches(".for-all"));
        if (row.dataset.entry && matches) matching.add(row.dataset.entry);
        if (row.dataset.entry && !row.hidden) shown.add(row.dataset.entry);
      }
      card.hidden = rows.every((row) => row.hidden);
    }
    // Without a search, the choosers speak for themselves, unless they leave nothing.
    const left = document.getElementById("hidden-entries");
    left.querySelector("output").value = matching.size - shown.size;
    left.hidden = matching.size === shown.size || (plain(search) === "" && shown.size > 0);
    const inPaper = all("#paper-models .reported").some((row) => !row.hidden);
    document.getElementById("only-paper").hidden = matching.size > 0 || !inPaper;
    document.getElementById("no-match").hidden = matching.size > 0 || inPaper;
  }

  function show() {
    if (controls.length) filter();
    tables.forEach(sort);
    for (const link of all(".scores .name > a")) link.search = view;
    all("th[aria-sort]").forEach(reveal);
  }

  function change(name, value, place = section.id) {
    if (value) view.set(name, value);
    else view.delete(name);
    keepInAddress(view, place);
    show();
  }

  function restore() {
    view = new URLSearchParams(location.search);
    for (const control of controls) {
      control.value = view.get(control.id) ?? "";
      if (control.selectedIndex === -1) control.selectedIndex = 0;
    }
    show();
  }

  for (const { key, headers } of tables) {
    for (const header of headers) {
      header.addEventListener("click", () => {
        const opposite = { ascending: "descending", descending: "ascending" };
        const direction = opposite[header.getAttribute("aria-sort")] || header.dataset.first;
        change(key, `${header.dataset.column}.${direction}`, header.closest("article").id);
      });
    }
  }
  for (const control of controls) {
    control.addEventListener("input", () => change(control.id, control.value));
  }
  for (const button of switches) {
    button.addEventListener("click", () => change("entries", button.dataset.entries));
  }
  document.querySelector("#hidden-entries button")?.addEventListener("click", () => {
    document.getElementById("track").value = "";
    view.delete("track");
    change("entries", "all");
    document.getElementById("search").focus();
  });
  // Only for the keyboard: scrolling under a pressed pointer would make its click miss.
  addEventListener("focusin", ({ target }) => {
    if (target.matches(".scores th :focus-visible")) reveal(target.closest("th"));
  });
  addEventListener("popstate", restore); // Back after a link within the page
  restore();
})();
