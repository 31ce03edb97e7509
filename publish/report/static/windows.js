// The date control. Every window's figures were worked out when the report was written.
"use strict";

const form = document.getElementById("window");
if (form) {
  const { steps, windows } = reportData["data/windows"];
  const table = document.getElementById("whole");
  const size = document.getElementById("window-size");
  const whole = { rows: [...table.tBodies[0].rows], size: size.textContent };
  const place = (share) => `${Math.min(100, (100 * share) / table.dataset.top)}%`;

  const rowFor = (original, [score, low, high, best, worst, ...harms], since, until) => {
    const row = original.cloneNode(true);
    row.querySelector(".rank").textContent = best === worst ? best : `${best}–${worst}`;
    row.querySelector(".value").textContent = points(score);
    row.querySelector(".interval").textContent = `${points(low)}–${points(high)}`;
    row.querySelector(".range").setAttribute("x1", place(low));
    row.querySelector(".range").setAttribute("x2", place(high));
    row.querySelector(".point").setAttribute("cx", place(score));
    row.querySelectorAll(".harm a").forEach((link, kind) => {
      link.textContent = harms[kind] < 0 ? "–" : `${points(harms[kind])}%`;
      link.removeAttribute("title");
    });
    for (const link of row.querySelectorAll("a")) link.href += `&${new URLSearchParams({ since, until })}`;
    return row;
  };

  const show = (rows, text) => {
    table.tBodies[0].replaceChildren(...rows);
    size.textContent = text;
  };

  form.addEventListener("change", ({ target }) => {
    if (+form.first.value > +form.last.value) form.first.value = form.last.value = target.value;
    const [first, last] = [+form.first.value, +form.last.value];
    const [since, until] = [steps[first][0], steps[last][1]];
    const { cases, gap, rows } = windows[first][last - first];
    const figures = (row) => rows[row.dataset.model];
    const ordered = [...whole.rows].sort((one, other) => figures(other)[0] - figures(one)[0]);
    show(
      ordered.map((row) => rowFor(row, figures(row), since, until)),
      `${cases.toLocaleString("en")} case${cases === 1 ? "" : "s"}, ${since} to ${until}.` +
        (gap ? ` Smallest detectable gap: ${points(gap)} points.` : "") +
        (cases < form.dataset.small ? " Too few to lean on." : ""),
    );
  });
  form.addEventListener("reset", () => show(whole.rows, whole.size));
  form.hidden = false;
}
