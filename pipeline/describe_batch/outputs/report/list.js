// The overview, and the rows that the search and the filter leave.
const AT_A_TIME = 40;
const EXCERPT_LINES = 8;
const EXCERPT_WIDTH = 240;
const FILTER_NAMES = { also: "duplicates", missing: "no picture" };
let listing = null;
let isOpenedFromList = false;

const dollars = (value) => (value == null ? "unknown" : `$${value.toFixed(value % 1 && value < 0.1 ? 4 : 2)}`);

function excerptOf({ ocr_text: text, doubts }) {
  const lines = [...text.matchAll(/.+/g)];
  const first = Math.max(lines.findIndex(([line]) => isSought(line)) - 1, 0);
  const shortened = ({ 0: line, index }) => {
    const places = soughtWords().map((word) => folded(line).indexOf(word)).filter((at) => at >= 0);
    const start = places.length && line.length > EXCERPT_WIDTH ? Math.max(Math.min(...places) - 60, 0) : 0;
    const stop = Math.min(start + EXCERPT_WIDTH, line.length);
    return [start ? "…" : "", ...marked(text, doubts, index + start, index + stop), stop < line.length ? "…\n" : "\n"];
  };
  return make("pre", {}, ...lines.slice(first, first + EXCERPT_LINES).flatMap(shortened));
}

// What the search has found beside the picture's own text.
function matchesAround(row) {
  const others = (row.also ?? []).filter((place) => isSought(wordsOfPlace(place))).slice(0, PLACES_UNFOLDED);
  return [isSought(row.nearby_text ?? "") && nearbyOf(row), others.length && make("ul", {}, ...others.map(otherPlace))];
}

function card(row) {
  const href = addressWith({ row: row.number });
  const image = row.picture
    ? make("img", { src: `thumbnails/${row.picture}.jpg`, alt: row.source, loading: "lazy" })
    : noPicture(row);
  const title = make("h2", {}, make("a", { href }, ...marked(row.source)));
  title.append(...badges(row).filter(Boolean).map(badge));
  const text = make("div", {}, title, factsOf(row), ...remarksOn(row), row.ocr_text && excerptOf(row));
  text.append(...matchesAround(row).filter(Boolean));
  const onclick = ({ target }) => {
    if (!target.closest("a") && getSelection().isCollapsed) location.hash = href;
  };
  return make("article", { onclick }, make("div", {}, image), text);
}

// Parts are loaded only until the screen is full, and only those that have the filter's tag.
function newListing() {
  const [filter, sought] = [address().get("show") ?? "", soughtWords()];
  const parts = data.parts.flatMap((tags, n) => (!filter || tags.includes(filter) ? `rows-${n}` : []));
  const fields = ["source", "title", "fields", "description", "ocr_text", "nearby_text", "error_code"];
  const isWanted = (row) => {
    if (filter && filter !== "review" && !row.tags.includes(filter)) return false;
    if (!sought.length) return true;
    const text = folded([...fields.map((name) => row[name]), ...(row.also ?? []).map(wordsOfPlace)].join("\n"));
    return sought.every((word) => text.includes(word));
  };
  const isAll = !filter && !sought.length;
  return { parts: filter === "review" ? ["review"] : parts, isWanted, isAll, rows: [], shown: 0 };
}

async function showMore() {
  const own = listing;
  if (own.isBusy) return;
  own.isBusy = true;
  const wanted = own.shown + AT_A_TIME;
  for (;;) {
    byId("cards").append(...own.rows.slice(own.shown, wanted).map(card));
    own.shown = Math.min(own.rows.length, wanted);
    const found = own.isAll ? data.total : own.rows.length;
    const soFar = own.parts.length && !own.isAll ? " so far" : "";
    byId("count").value = `${number(found)}${soFar} of ${number(data.total)}`;
    if (own.shown === wanted || !own.parts.length) break;
    own.rows.push(...(await load(own.parts.shift())).filter(own.isWanted));
    if (own !== listing) return;
  }
  own.isBusy = false;
  byId("more").hidden = own.shown === own.rows.length && !own.parts.length;
  byId("nothing").hidden = own.rows.length > 0;
}

function follow() {
  const state = address();
  const key = addressWith({ row: "" });
  if (key !== listing?.key) {
    const isSearching = listing && state.has("q");
    listing = { ...newListing(), key };
    byId("search").value = state.get("q") ?? "";
    byId("filter").value = state.get("show") ?? "";
    byId("cards").replaceChildren();
    byId("nothing").hidden = true;
    const listTop = scrollY + document.querySelector("header").getBoundingClientRect().bottom;
    scrollTo(0, isSearching ? listTop : Math.min(scrollY, listTop));
    showMore();
  }
  if (state.has("row")) view(Number(state.get("row")));
  else byId("viewer").close();
}

function go(changes, isNewStep = true) {
  history[isNewStep ? "pushState" : "replaceState"](null, "", addressWith(changes));
  follow();
}

async function step(by) {
  const current = Number(address().get("row"));
  if (listing.isAll) {
    if (current + by >= 0 && current + by < data.total) go({ row: current + by }, false);
    return;
  }
  // A link may have opened a row that the list has not loaded yet.
  const own = listing;
  const place = () => own.rows.findIndex((row) => row.number === current);
  while (own.parts.length && (place() < 0 || place() + by >= own.rows.length)) {
    own.rows.push(...(await load(own.parts.shift())).filter(own.isWanted));
  }
  if (own.rows[place() + by]) go({ row: own.rows[place() + by].number }, false);
}

function showFigures(id, figures) {
  const figure = ([name, value, className = ""]) =>
    make("div", {}, make("dt", {}, name), make("dd", { className }, value));
  byId(id).append(...figures.filter(Boolean).map(figure));
}

function totalCost() {
  if (!data.has_unpriced_calls) return dollars(data.cost ?? 0);
  return data.cost ? `over ${dollars(data.cost)}` : "unknown";
}

function showOverview() {
  const { run, statuses, causes, routes } = data;
  const skipped = Object.entries(run.skipped ?? {});
  const sum = (counts) => counts.reduce((total, [, count]) => total + count, 0);
  showFigures("collection", [
    ["Rows", number(sum(Object.entries(statuses)))],
    ["Distinct", number(data.total)],
    ...Object.entries(statuses).map(([name, count]) => [name, number(count), name]),
    ["Cost of all runs", totalCost()],
    routes.reasons.text_is_enough && ["Needed no model", number(routes.reasons.text_is_enough)],
    routes.saved_usd && ["Saved by routing", dollars(routes.saved_usd)],
  ]);
  const ended = data.ended ? `, ended ${new Date(data.ended).toLocaleString()}` : "";
  byId("run-title").textContent = `The last run: number ${run.run}${ended}`;
  showFigures("run", [
    ["Inputs", number(run.images)],
    ["Reused", number(run.reused)],
    ["Files skipped", number(sum(skipped))],
    ["Calls", number(run.calls)],
    ["Cost", dollars(run.cost_usd)],
    ["Time", `${number(Math.ceil(run.seconds))} s`],
  ]);
  const unmatched = data.corrections.filter(({ line }) => data.unmatched.includes(line));
  const notices = [
    run.stopped && [`The run stopped early (${run.stopped}). ${run.message ?? ""}`],
    ...causes.map(([code, count, note]) => {
      const onclick = () => go({ show: code });
      return [make("button", { type: "button", onclick }, `${number(count)} × ${code}`), note];
    }),
    skipped.length && [`Skipped: ${skipped.map(([kind, n]) => `${number(n)} ${kind}`).join(", ")}`],
    ...(run.notes ?? []).filter((note) => !note.includes(" not match")).map((note) => [note]),
    ...unmatched.map((c) => [`The correction in row ${c.line} does not match: ${c.source ?? c.sha256}`]),
  ].filter(Boolean);
  byId("notices").hidden = !notices.length;
  byId("notices").lastChild.append(...notices.map((parts) => make("li", {}, ...parts)));
  const filters = [
    ["", "All"],
    ["review", `Most worth a look (${number(data.worth_a_look)})`],
    ...[...new Set(data.parts.flat())].map((tag) => [tag, FILTER_NAMES[tag] ?? tag]),
  ];
  byId("filter").append(...filters.map(([value, name]) => make("option", { value }, name)));
}

showOverview();
forgetApplied();
showDownload();
follow();
addEventListener("hashchange", ({ oldURL }) => {
  isOpenedFromList = !new URLSearchParams(new URL(oldURL).hash.slice(1)).has("row");
  follow();
});
byId("search").oninput = ({ target }) => go({ q: target.value }, !address().has("q"));
byId("filter").onchange = ({ target }) => go({ show: target.value });
byId("more").onclick = showMore;
byId("download").onclick = download;
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("close").onclick = () => byId("viewer").close();
byId("viewer").onclose = () => {
  if (!address().has("row")) return;
  // Closing undoes the step that opened it, or Back would open it again.
  if (isOpenedFromList) history.back();
  else go({ row: "" }, false);
};
document.onkeydown = ({ key, target }) => {
  if (!byId("viewer").open) return;
  const actions = { j: "next", k: "previous", "+": "zoom-in", "=": "zoom-in", "-": "zoom-out" };
  if (Object.hasOwn(actions, key) && !target.matches("input, textarea")) byId(actions[key]).click();
};
const nearTheEnd = ([entry]) => entry.isIntersecting && showMore();
new IntersectionObserver(nearTheEnd, { rootMargin: "600px" }).observe(byId("more"));
