// The page of cases. Its state is the address's fragment, so that any figure can link to its cases.
// Text only ever enters the page as text nodes.
"use strict";

const PAGE = 50;
const cases = reportData["data/cases"];
const [form, found, list, more] = ["filters", "found", "cases", "more"].map((id) => document.getElementById(id));
const starts = [0];
for (const points of cases.points) starts.push(starts.at(-1) + points.length);
const labels = cases.ids.map(() => new Map());
for (const [dimension, slices] of cases.slices) {
  for (const [label, places] of slices) {
    for (const place of places) labels[place].set(dimension, [...(labels[place].get(dimension) ?? []), label]);
  }
}

// A page on disk may not fetch files, but it may load scripts.
const loading = new Map();
function load(name) {
  if (!loading.has(name)) {
    const loaded = new Promise((resolve, reject) => {
      const onload = () => resolve(reportData[name]);
      const onerror = () => reject(new Error(`${name}.js is missing. Write the report again.`));
      document.head.append(make("script", { src: `${name}.js`, onload, onerror }));
    });
    loading.set(name, loaded);
  }
  return loading.get(name);
}

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const tag = (text, tone = "") => make("span", { className: `tag ${tone}` }, text);

async function loadModel(name) {
  const number = cases.models.indexOf(name);
  if (number < 0) throw new Error(`${name} is not ranked in this report.`);
  return { name, number, ...(await load(`data/model-${number}`)) };
}

function drawFilters(state, model) {
  const choice = (name, label, options, none) => {
    const select = make("select", { name }, none && new Option(none, ""), options.map((o) => new Option(o, o)));
    select.value = state.get(name) ?? (none ? "" : model.name);
    return make("label", {}, label, select);
  };
  const day = (name, label) => make("label", {}, label, make("input", { name, type: "date", value: state.get(name) }));
  const causes = [...new Set(Object.values(model.causes))].sort();
  form.replaceChildren(
    choice("model", "Model", cases.models),
    choice("versus", "Beside", cases.models, "No other model"),
    choice("only", "Only cases with", model.subsets.map(([name]) => name), "Anything"),
    ...(causes.length || state.has("cause") ? [choice("cause", "Root cause", causes, "Any")] : []),
    ...cases.slices.map(([dimension, slices]) => choice(dimension, dimension, slices.map(([label]) => label), "Any")),
    day("since", "From"),
    day("until", "To"),
    ...(state.has("after") ? [day("after", "After the cutoff")] : []),
    ...(state.has("before") ? [day("before", "Up to the cutoff")] : []),
  );
}

function choose(state, model) {
  const subsets = new Map(model.subsets);
  const tests = new Map([
    ["only", (place, name) => subsets.get(name)?.[place] === "1"],
    ["cause", (place, cause) => model.causes[place] === cause],
    ["since", (place, day) => cases.days[place] && cases.days[place] >= day],
    ["until", (place, day) => cases.days[place] && cases.days[place] <= day],
    ["after", (place, day) => cases.dated[place] && cases.days[place] > day],
    ["before", (place, day) => cases.dated[place] && cases.days[place] <= day],
    ...cases.slices.map(([name]) => [name, (place, label) => labels[place].get(name)?.includes(label)]),
  ]);
  const wanted = [...state].filter(([name]) => tests.has(name));
  return [...cases.ids.keys()].filter((place) => wanted.every(([name, value]) => tests.get(name)(place, value)));
}

async function loadText(name, place) {
  const size = cases.casesPerTextFile;
  return size ? (await load(`text/${name}-${Math.floor(place / size)}`))[place % size] : {};
}

function passage(heading, text, lang) {
  return text == null ? [] : [make("h3", {}, heading), make("p", { className: "text", lang }, text || "(empty)")];
}

async function verdicts(model, place, { criteria, language: lang = "en" }) {
  const { response, quotes, reason } = await loadText(`model-${model.number}`, place);
  const cause = model.causes[place];
  const items = cases.points[place].map((worth, position) => {
    const met = model.met[starts[place] + position] === "1";
    const verdict = worth < 0 ? (met ? "Error made" : "Error avoided") : met ? "Met" : "Missed";
    return make(
      "li",
      {},
      tag(verdict, met === worth >= 0 ? "open" : "caution"),
      ` ${worth < 0 ? "−" : "+"}${Math.abs(worth)} `,
      make("span", { className: "muted" }, cases.axes[place][position]),
      criteria && make("div", { lang }, criteria[position]),
      (quotes?.[position] ?? []).map((quote) => make("blockquote", { lang }, quote)),
    );
  });
  return make(
    "div",
    {},
    passage(`Response of ${model.name}`, response, lang),
    make("h3", {}, `Verdicts on ${model.name}`, model.repeats > 1 && ` (weakest of ${model.repeats} attempts)`),
    make("ol", {}, items),
    cause ? passage("Root cause, model-labelled", [cases.causes[cause], reason].filter(Boolean).join(". "), "en") : [],
  );
}

async function opened(place, models) {
  const text = await loadText("cases", place);
  const question = [
    ...passage("Question", text.question, text.language),
    ...passage("Physician's advice", text.advice || null, text.language),
  ];
  const columns = await Promise.all(models.map((model) => verdicts(model, place, text)));
  if (models.length > 1) return make("div", {}, question, make("div", { className: "pair" }, columns));
  return make("div", { className: "pair" }, question.length > 0 && make("div", {}, question), columns);
}

function row(place, models) {
  const shown = ["specialty", "theme", "language"].flatMap((name) => labels[place].get(name) ?? []);
  const summary = make(
    "summary",
    {},
    models.map((model) => make("span", { className: "value", title: model.name }, points(model.scores[place]))),
    make("span", {}, `Case ${cases.ids[place]}`),
    " ",
    make("span", { className: "muted" }, [cases.days[place], ...shown].filter(Boolean).join(" · ")),
    models[0].causes[place] && tag(models[0].causes[place], "caution"),
  );
  const details = make("details", { className: "case" }, summary);
  const fill = async () => details.append(await opened(place, models).catch(({ message }) => make("p", {}, message)));
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

async function draw() {
  const address = location.hash;
  const state = new URLSearchParams(address.slice(1));
  const names = [state.get("model") ?? cases.models[0], state.get("versus")].filter(Boolean);
  const models = await Promise.all(names.map(loadModel));
  if (address !== location.hash) return;
  const focused = document.activeElement?.name;
  // Drawing a date field again would interrupt the typing.
  if (document.activeElement?.type !== "date") {
    drawFilters(state, models[0]);
    form.elements[focused]?.focus();
  }
  const [{ scores }, other] = models;
  const order = (place) => (scores[place] === null ? Number.MAX_VALUE : scores[place] - (other?.scores[place] ?? 0));
  const places = choose(state, models[0]).sort((one, next) => order(one) - order(next));
  const unscored = places.filter((place) => scores[place] === null).length;
  found.textContent =
    `${places.length.toLocaleString("en")} of ${cases.ids.length.toLocaleString("en")} cases` +
    (unscored ? `, ${unscored} of them with no score.` : ".") +
    (other ? ` Scores of ${names.join(", then ")}; those where the first is furthest behind come first.` : "");
  list.replaceChildren();
  more.onclick = () => {
    list.append(...places.splice(0, PAGE).map((place) => row(place, models)));
    more.hidden = !places.length;
  };
  more.onclick();
}

function redraw() {
  draw().catch(({ message }) => {
    found.textContent = message;
    list.replaceChildren();
    more.hidden = true;
  });
}

form.addEventListener("change", () => {
  location.hash = new URLSearchParams([...new FormData(form)].filter(([, value]) => value)).toString();
});
// The link that skips to the content changes the fragment too, and is not a choice of cases.
addEventListener("hashchange", () => location.hash === "#content" || redraw());
redraw();
