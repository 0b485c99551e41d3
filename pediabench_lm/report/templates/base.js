"use strict";

// The language and theme switches. A choice is kept for the next page, where storage is allowed.
(() => {
  const root = document.documentElement;
  const themeButton = document.getElementById("theme");

  function kept(name, value) {
    try {
      if (value) localStorage.setItem(`pediabench-${name}`, value);
      return localStorage.getItem(`pediabench-${name}`);
    } catch {
      return value;
    }
  }

  function setLanguage(language) {
    root.lang = language === "zh" ? "zh-CN" : "en";
    // A title or an option holds plain text, so it carries its two languages as attributes.
    for (const element of document.querySelectorAll("[data-zh]")) {
      element.textContent = language === "zh" ? element.dataset.zh : element.dataset.en;
    }
  }

  function setTheme(theme) {
    root.dataset.theme = theme;
    themeButton.setAttribute("aria-pressed", theme === "dark");
  }

  function restore(language, theme) {
    setLanguage(kept("language") || language);
    setTheme(kept("theme") || theme);
  }

  restore(navigator.language.slice(0, 2), matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  // A page from the back/forward cache runs no script again, and the choice may have changed since.
  addEventListener("pageshow", (event) => event.persisted && restore(root.lang.slice(0, 2), root.dataset.theme));
  document.getElementById("language").addEventListener("click", () => {
    setLanguage(kept("language", root.lang === "en" ? "zh" : "en"));
  });
  themeButton.addEventListener("click", () => {
    setTheme(kept("theme", root.dataset.theme === "dark" ? "light" : "dark"));
  });
})();

// Keeps a view in the address, with the id of the section that shows it, where a copied link opens.
function keepInAddress(view, section) {
  history.replaceState(null, "", Object.assign(new URL(location), { search: view, hash: section }));
}

// Marks each table that is wider than its frame, and lets the keyboard scroll it.
for (const frame of document.querySelectorAll(".scroll")) {
  const mark = () => {
    if (frame.classList.toggle("too-wide", frame.scrollWidth > frame.clientWidth + 1)) frame.tabIndex = 0;
    else frame.removeAttribute("tabindex");
  };
  const observer = new ResizeObserver(() => requestAnimationFrame(mark));
  for (const element of [frame, ...frame.children]) observer.observe(element);
  mark();
}
