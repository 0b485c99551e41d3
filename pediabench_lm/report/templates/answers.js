// The answer browser. It draws one page of rows at a time, and only ever as text.
(() => {
  const PAGE_SIZE = 20;
  const GIST_LENGTH = 160;
  const LOST = ["partial", "wrong", "unanswered"]; // of the outcomes. An answer's is its first tag
  const byId = (id) => document.getElementById(id);
  const all = (selector) => document.querySelectorAll(selector);
  const answers = JSON.parse(byId("answer-data").textContent);
  const controls = [...all("#filters [name]")];
  const searchable = new Map();
  let words = [];
  let start = 0;
  let drawn; // the address's query when the rows were last drawn or opened

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), className && { className });
    made.append(...children);
    return made;
  }

  // Search ignores spaces, width and case: the workbooks write both 维生素D and 维生素 D.
  // Line breaks stay, or an option that ends in 维生素 would run on into option D.
  const fold = (text) => text.normalize("NFKC").toLowerCase().replace(/[\t\p{Zs}\p{Cf}]+/gu, "");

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

  // Marks the search's matches, the passage that the answer was read from, and masked text.
  function marked(text, [from, to] = [0, 0]) {
    const hits = matches(text);
    const kind = (at) => [hits[at] && "match", from <= at && at < to && "read", text[at] === "▇" && "masked"].filter(Boolean).join(" ");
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

  function row(answer, isOpen) {
    const brief = (text) => (["tof", "mc"].includes(answer.type) ? text ?? "—" : "");
    const made = filled("answer-row", {
      ...answer,
      gist: marked((answer.question ?? answer.reply ?? "").slice(0, GIST_LENGTH)),
      briefReading: brief(answer.reading),
      briefKey: brief(answer.key),
    });
    made.querySelector(".tags").append(...answer.tags.map(label));
    made.dataset.id = answer.id;
    // An open one is filled at once, so that the page has its full height when the browser scrolls.
    const fill = () => made.open && !made.querySelector("dl") && made.append(body(answer));
    made.open = isOpen;
    fill();
    made.addEventListener("toggle", () => {
      fill();
      if (made.open !== isOpen) remember();
      isOpen = made.open;
    });
    return made;
  }

  const fits = (answer, { type, group, outcome, rule }) =>
    (!type || answer.type === type) &&
    (!group || answer.group === group) &&
    (!outcome || (outcome === "lost" ? LOST.includes(answer.tags[0]) : answer.tags.includes(outcome))) &&
    (!rule || answer.rule === rule);
  const anyFits = (view) => answers.some((answer) => fits(answer, view));
  const openIds = () => [...all(".answer[open]")].map((opened) => opened.dataset.id);

  function draw(page, open) {
    const view = Object.fromEntries(controls.map((control) => [control.name, control.value]));
    words = fold(view.q).split(/[,;、。!?:]/).filter(Boolean);
    const found = answers.filter((answer) => fits(answer, view) && words.every((word) => textOf(answer).includes(word)));
    start = PAGE_SIZE * Math.max(0, Math.min(page, Math.ceil(found.length / PAGE_SIZE)) - 1);
    const rows = found.slice(start, start + PAGE_SIZE);
    const number = (value) => value.toLocaleString("en");
    byId("answer-list").replaceChildren(...rows.map((answer) => row(answer, open.includes(answer.id))));
    byId("shown").textContent = `${number(start + 1)}–${number(start + rows.length)}`;
    byId("found").textContent = number(found.length);
    byId("some-found").hidden = !found.length;
    byId("none-found").hidden = found.length > 0;
    byId("clear").disabled = controls.every((control) => !control.value);
    for (const button of all("[data-step='-1']")) button.disabled = start === 0;
    for (const button of all("[data-step='1']")) button.disabled = start + PAGE_SIZE >= found.length;
  }

  // The address holds the view, so that Back, reload and a copied link all show it again.
  function remember() {
    const view = new URLSearchParams(controls.filter((c) => c.value).map((c) => [c.name, c.value]));
    if (start) view.set("page", start / PAGE_SIZE + 1);
    for (const id of openIds()) view.append("open", id);
    keepInAddress(view, "answers");
    drawn = location.search;
  }

  function fromAddress() {
    if (location.search === drawn) return; // only the section has changed
    drawn = location.search;
    const view = new URLSearchParams(drawn);
    for (const control of controls) {
      control.value = view.get(control.name) ?? "";
      control.value ||= ""; // a choice that this report does not have
    }
    draw(parseInt(view.get("page")) || 1, view.getAll("open"));
  }

  function change(page = 1) {
    draw(page, openIds());
    remember();
  }

  // Takes the keyboard along to the rows that were just drawn.
  function goToRows({ scroll }) {
    if (scroll) byId("answers").scrollIntoView();
    byId("answer-list").querySelector("summary")?.focus();
  }

  for (const option of all("#filters option")) {
    if (option.value && !anyFits({ [option.parentElement.name]: option.value })) option.remove();
  }

  // A group's name and its cells lead to the answers that lost marks there, or else to all of them.
  for (const cell of all("[data-group]")) {
    const view = [{ ...cell.dataset, outcome: "lost" }, { ...cell.dataset }].find(anyFits);
    if (!view) continue;
    const link = Object.assign(element("a", "to-answers", ...cell.childNodes), { href: `?${new URLSearchParams(view)}#answers` });
    cell.append(link);
  }
  all(".to-answers").forEach((link, place) => {
    link.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      history.replaceState({ link: place }, ""); // for Back to put the keyboard here again
      history.pushState(null, "", link.href);
      fromAddress();
      goToRows({ scroll: true });
    });
  });

  byId("filters").addEventListener("input", () => change());
  byId("clear").addEventListener("click", () => {
    for (const control of controls) control.value = "";
    change();
    goToRows({ scroll: false });
  });
  for (const button of all("[data-step]")) {
    button.addEventListener("click", () => {
      change(start / PAGE_SIZE + 1 + Number(button.dataset.step));
      goToRows({ scroll: button.closest(".below") });
    });
  }
  addEventListener("popstate", ({ state }) => {
    fromAddress();
    all(".to-answers")[state?.link]?.focus({ preventScroll: true });
  });
  fromAddress();
})();
