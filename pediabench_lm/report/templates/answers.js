// The answer browser. It draws one page of rows at a time, and only ever as text.
(() => {
  const PAGE_SIZE = 20;
  const GIST_LENGTH = 160;
  const byId = (id) => document.getElementById(id);
  const all = (selector) => document.querySelectorAll(selector);
  const answers = JSON.parse(byId("answer-data").textContent);
  const controls = [...all("#filters [name]")];
  const searchable = new Map();
  let found = answers;
  let words = [];
  let start = 0;

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), className && { className });
    made.append(...children);
    return made;
  }

  // Search ignores spacing, width and case: the workbooks write both 维生素D and 维生素 D.
  const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, "");

  function textOf(answer) {
    if (!searchable.has(answer)) {
      const { id, question, reply, key, reason } = answer;
      searchable.set(answer, [id, question, reply, key, ...[reason].flat()].map((text) => fold(text ?? "")).join("\n"));
    }
    return searchable.get(answer);
  }

  // Whether each place in a text is part of a word that was searched for.
  function matches(text) {
    const hits = new Uint8Array(text.length);
    const places = [];
    let folded = "";
    for (let at = 0; words.length && at < text.length; at++) {
      folded += fold(text[at]);
      while (places.length < folded.length) places.push(at);
    }
    for (const word of words) {
      for (let at = folded.indexOf(word); at >= 0; at = folded.indexOf(word, at + 1)) {
        hits.fill(1, places[at], places[at + word.length - 1] + 1);
      }
    }
    return hits;
  }

  // Marks the search's matches, and the passage that the answer was read from.
  function marked(text, [from, to] = [0, 0]) {
    const hits = matches(text);
    const kind = (at) => [hits[at] && "match", from <= at && at < to && "read"].filter(Boolean).join(" ");
    const fragment = document.createDocumentFragment();
    for (let begin = 0, end = 0; begin < text.length; begin = end) {
      while (end < text.length && kind(end) === kind(begin)) end++;
      const piece = text.slice(begin, end);
      fragment.append(kind(begin) ? element("mark", kind(begin), piece) : piece);
    }
    return fragment;
  }

  // A text that has two languages is a pair.
  const shown = (text) =>
    Array.isArray(text)
      ? element("span", "", element("span", "en", marked(text[0])), element("span", "zh", marked(text[1])))
      : text && marked(text);

  function label(name) {
    return name && byId("answer-labels").content.querySelector(`[data-name="${CSS.escape(name)}"]`).cloneNode(true);
  }

  function filled(template, values) {
    const made = byId(template).content.firstElementChild.cloneNode(true);
    for (const part of made.querySelectorAll("[data-part]")) {
      if (values[part.dataset.part] === undefined) part.remove();
    }
    for (const field of made.querySelectorAll("[data-field]")) {
      field.append(values[field.dataset.field] ?? "");
    }
    return made;
  }

  function body(answer) {
    const values = { ...answer };
    // A user's own group may have any name, even that of another label.
    values.group = label(answer.group && `group ${answer.group}`);
    for (const name of ["level", "thinking", "rule"]) values[name] = label(answer[name]);
    for (const name of ["question", "key", "reason", "flag", "judge"]) values[name] = shown(answer[name]);
    values.reply = answer.reply?.trim() ? marked(answer.reply, answer.span) : label("empty");
    const items = answer.marks?.map(([mark, text]) => element("li", "", label(mark), " ", text));
    values.marks = items && element("ol", "marks", ...items);
    return filled("answer-body", values);
  }

  function row(answer) {
    const brief = (text) => (["tof", "mc"].includes(answer.type) ? text ?? "—" : "");
    const made = filled("answer-row", {
      ...answer,
      gist: marked((answer.question ?? answer.reply ?? "").slice(0, GIST_LENGTH)),
      briefReading: brief(answer.reading),
      briefKey: brief(answer.key),
    });
    made.querySelector(".tags").append(...answer.tags.map(label));
    made.addEventListener("toggle", () => made.append(body(answer)), { once: true });
    return made;
  }

  function draw(page) {
    const { type, group, outcome, rule, q } = Object.fromEntries(controls.map((control) => [control.name, control.value]));
    words = q.split(/[\s,;，；、。！？：]+/).map(fold).filter(Boolean);
    found = answers.filter(
      (answer) =>
        (!type || answer.type === type) &&
        (!group || answer.group === group) &&
        (!outcome || (outcome === "lost" ? answer.lost : answer.tags.includes(outcome))) &&
        (!rule || answer.rule === rule) &&
        words.every((word) => textOf(answer).includes(word)),
    );
    start = PAGE_SIZE * Math.max(0, Math.min(page, Math.ceil(found.length / PAGE_SIZE)) - 1);
    const rows = found.slice(start, start + PAGE_SIZE);
    const number = (value) => value.toLocaleString("en");
    byId("answer-list").replaceChildren(...rows.map(row));
    byId("shown").textContent = `${number(start + 1)}–${number(start + rows.length)}`;
    byId("found").textContent = number(found.length);
    byId("some-found").hidden = !found.length;
    byId("none-found").hidden = found.length > 0;
    byId("clear").disabled = controls.every((control) => !control.value);
    for (const button of all("[data-step='-1']")) button.disabled = start === 0;
    for (const button of all("[data-step='1']")) button.disabled = start + PAGE_SIZE >= found.length;
  }

  // The address holds the view, so that Back, reload and a copied link all show it again.
  function fromAddress() {
    const view = new URLSearchParams(location.search);
    for (const control of controls) {
      control.value = view.get(control.name) ?? "";
      control.value ||= ""; // a choice that this report does not have
    }
    draw(parseInt(view.get("page")) || 1);
  }

  function change(page = 1) {
    draw(page);
    const view = new URLSearchParams(controls.filter((c) => c.value).map((c) => [c.name, c.value]));
    if (start) view.set("page", start / PAGE_SIZE + 1);
    history.replaceState(null, "", Object.assign(new URL(location), { search: view }));
  }

  // Each group's name, and each cell of the heat map, leads to the answers that lost marks there.
  function link(cell, view) {
    const href = `?${new URLSearchParams({ ...view, outcome: "lost" })}#answers`;
    cell.append(Object.assign(element("a", "to-answers", ...cell.childNodes), { href }));
  }
  const types = byId("answer-list").dataset.groupedTypes.split(" ");
  for (const line of all("#group-chart tbody tr, #heat-map tbody tr")) {
    const group = line.querySelector("th small").textContent;
    link(line.querySelector("th"), { group });
    if (!line.closest("#heat-map")) continue;
    line.querySelectorAll("td").forEach((cell, at) => cell.matches(".heat-none, .heat-ungraded") || link(cell, { group, type: types[at] }));
  }
  for (const anchor of all(".to-answers")) {
    anchor.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.pushState(null, "", anchor.href);
      fromAddress();
      byId("answers").scrollIntoView();
    });
  }

  byId("filters").addEventListener("input", () => change());
  byId("clear").addEventListener("click", () => {
    for (const control of controls) control.value = "";
    change();
  });
  for (const button of all("[data-step]")) {
    button.addEventListener("click", () => {
      change(start / PAGE_SIZE + 1 + Number(button.dataset.step));
      if (button.closest(".below")) byId("answers").scrollIntoView();
    });
  }
  addEventListener("popstate", fromAddress);
  fromAddress();
})();
