"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => (value ?? 0).toLocaleString("en");
const AT_A_TIME = 40;

// Children that are strings become text nodes, so nothing from an image is ever parsed as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

function picture(row) {
  const image = row.thumbnail
    ? make("img", { src: row.thumbnail, alt: row.source, loading: "lazy" })
    : make("div", { className: "missing" }, "No preview");
  return make("div", {}, row.original ? make("a", { href: row.original }, image) : image);
}

function card(row) {
  const badge = (name) => make("span", { className: `badge ${name}` }, name);
  const facts = [row.width && `${row.width} × ${row.height} ${row.format}`, row.backend, row.model];
  return make("article", {}, picture(row), make("div", {},
    make("h2", {}, row.source, badge(row.status), row.stale && badge("stale")),
    make("div", { className: "facts" }, facts.filter(Boolean).join(" · ")),
    row.copies && make("details", { open: row.copies < 4 },
      make("summary", {}, `${number(row.copies)} copies`),
      ...row.also.map((source) => make("div", { className: "facts" }, source))),
    row.error_code && make("p", { className: row.status }, `${row.error_code}: ${row.error_message}`),
    row.note && make("p", {}, row.note),
    row.description && make("p", {}, row.description),
    ...(row.warnings ?? []).map((warning) => make("p", { className: "warning" }, warning)),
    row.ocr_text && make("pre", { tabIndex: 0 }, row.ocr_text)));
}

let filter = () => true, matching = [], shown = 0;

function showMore() {
  byId("cards").append(...matching.slice(shown, (shown += AT_A_TIME)).map(card));
  byId("more").hidden = shown >= matching.length;
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const textOf = (row) => (row.searchable ??=
    [row.source, row.also, row.description, row.ocr_text, row.error_code].join("\n").toLowerCase());
  matching = data.rows.filter((row) => filter(row) && words.every((word) => textOf(row).includes(word)));
  byId("count").value = `${number(matching.length)} of ${number(data.rows.length)}`
    + (data.pages.length > 1 ? " on this page" : "");
  byId("cards").replaceChildren();
  shown = 0;
  showMore();
}

function filterButton(label, test) {
  return make("button", {
    ariaPressed: String(label === "all"),
    onclick() {
      for (const button of document.querySelectorAll("[aria-pressed]")) button.ariaPressed = String(button === this);
      filter = test;
      refresh();
    },
  }, label);
}

function showOverview() {
  const { run, statuses, causes, pages } = data;
  byId("run").textContent = `run ${run.run}` + (run.stopped ? `, stopped early (${run.stopped})` : "");
  const figures = [
    ["Images", number(Object.values(statuses).reduce((sum, count) => sum + count, 0))],
    ...Object.entries(statuses).map(([name, count]) => [name[0].toUpperCase() + name.slice(1), number(count), name]),
    ["Duplicates", number(run.duplicates)], ["Reused", number(run.reused)], ["Calls", number(run.calls)],
    ["Cost", run.cost_usd == null ? "unknown" : `$${run.cost_usd.toFixed(run.cost_usd % 1 && run.cost_usd < 0.1 ? 4 : 2)}`],
    ["Time", `${number(Math.ceil(run.seconds))} s`],
  ];
  byId("figures").append(...figures.map(([name, value, className = ""]) =>
    make("div", {}, make("dt", {}, name), make("dd", { className }, value))));
  byId("causes").hidden = !causes.length;
  byId("causes").lastChild.append(...causes.map(({ code, count, note }) =>
    make("li", {}, filterButton(`${number(count)} × ${code}`, (row) => row.error_code === code), note)));
  const tests = [
    ["all", () => true],
    ...Object.keys(statuses).map((name) => [name, (row) => row.status === name]),
    ["duplicates", (row) => row.copies], ["warnings", (row) => row.warnings], ["stale", (row) => row.stale],
  ];
  byId("filters").append(...tests.filter(([, test]) => data.rows.some(test)).map((pair) => filterButton(...pair)));
  if (pages.length > 1) {
    byId("pages").append("Page", ...pages.map((href, index) =>
      index === data.page ? make("strong", {}, `${index + 1}`) : make("a", { href }, `${index + 1}`)));
  }
}

showOverview();
refresh();
byId("search").oninput = refresh;
byId("more").onclick = showMore;
new IntersectionObserver(([entry]) => entry.isIntersecting && showMore(), { rootMargin: "600px" }).observe(byId("more"));
