// The address holds the leaderboard's search and sort, and every way back keeps them.
for (const link of document.querySelectorAll("a.keeps-view")) {
  const view = new URLSearchParams(location.search);
  for (const [name, value] of new URLSearchParams(link.search)) view.set(name, value);
  link.search = view;
}
