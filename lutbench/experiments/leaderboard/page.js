
function sortBy(heading) {
  const current = heading.getAttribute("aria-sort");
  const order = current ? (current === "ascending" ? "descending" : "ascending") : heading.dataset.first;
  const sign = order === "ascending" ? 1 : -1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);

  const column = heading.cellIndex;
  const compare = (one, other) => {
    const [a, b] = [one.cells[column], other.cells[column]];
    if (column === 0) return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
    // Rows without a number go last, whichever way the rest are sorted.
    const missing = ("number" in b.dataset) - ("number" in a.dataset);
    return missing || sign * (a.dataset.number - b.dataset.number) || 0;
  };
  for (const body of heading.closest("table").tBodies) body.append(...[...body.rows].sort(compare));
}

for (const heading of document.querySelectorAll("thead th")) heading.addEventListener("click", () => sortBy(heading));
