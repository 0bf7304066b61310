// One image, large, beside its text.
const MISSING = {
  gone: "The original is gone, or cannot be read.",
  replaced: "The original has been replaced since it was read.",
  unchecked: "It is not shown, since it has not been checked for secrets.",
};
const ZOOMS = [100, 150, 200, 300, 450, 700];
const PLACES_UNFOLDED = 5;
let zoom = 0;

const badge = (name) => make("span", { className: `badge ${name.replaceAll(" ", "-")}` }, name);
const badges = (row) => [row.status, row.stale && "stale", row.corrected && "corrected", row.missing];
const noPicture = (row) => make("div", { className: "missing" }, MISSING[row.missing] ?? "No preview");

const placeName = ({ document, document_page: page }) => document && `In ${document}${page ? `, page ${page}` : ""}`;

function factsOf(row) {
  const facts = [
    placeName(row),
    row.width && `${row.width} × ${row.height} ${row.format}`,
    row.backend,
    row.model,
    row.route_reason && `routing: ${row.route_reason}`,
    row.also && `${number(row.also.length + 1)} copies`,
  ];
  return make("div", { className: "facts" }, facts.filter(Boolean).join(" · "));
}

function remarksOn(row) {
  return [
    row.error_code && make("p", { className: row.status }, `${row.error_code}: ${row.error_message}`),
    row.note && make("p", {}, row.note),
    row.title && make("p", {}, make("strong", {}, ...marked(row.title))),
    row.description && make("p", {}, ...marked(row.description)),
    row.fields && make("p", {}, make("code", {}, ...marked(row.fields))),
    ...(row.warnings ?? []).map((warning) => make("p", { className: "warning" }, warning)),
  ];
}

function boxAt([left, top, right, bottom], className) {
  const box = make("div", { className: `box ${className}` });
  const edges = [top, 1 - right, 1 - bottom, left];
  box.style.inset = edges.map((share) => `${100 * share}%`).join(" ");
  return box;
}

function rendered({ kind, text, words, rows, header }) {
  const doubts = words.filter(([, , , isDoubted]) => isDoubted);
  if (!rows) return make({ heading: "h3", code: "pre" }[kind] ?? "p", {}, ...marked(text, doubts));
  const unescaped = (piece) => (typeof piece === "string" ? piece.replaceAll("\\|", "|") : piece);
  const rowOf = (cells, place) => {
    const cellOf = (edges) => make(place < header ? "th" : "td", {}, ...marked(text, doubts, ...edges).map(unescaped));
    return make("tr", {}, ...cells.map(cellOf));
  };
  return make("div", { className: "table" }, make("table", {}, ...rows.map(rowOf)));
}

function link(text, box) {
  const light = (isOn, other) => () => {
    for (const element of [text, box]) element.classList.toggle("lit", isOn);
    if (isOn) other.scrollIntoView({ block: "nearest", inline: "nearest" });
  };
  Object.assign(text, { onmouseenter: light(true, box), onmouseleave: light(false) });
  Object.assign(text, { onfocus: light(true, box), onblur: light(false) });
  Object.assign(box, { onmouseenter: light(true, text), onmouseleave: light(false) });
}

function sheetsOf(row) {
  const small = `thumbnails/${row.picture}.jpg`;
  const pages = row.pages?.length ? row.pages : [1];
  const sheetOf = (page) => {
    const src = row.pages.length ? `pages/${row.picture}-${page}.jpg` : (row.original ?? small);
    const image = make("img", { src, alt: `Page ${page} of ${row.source}`, loading: "lazy" });
    image.addEventListener("error", () => Object.assign(image, { src: small }), { once: true });
    image.style.aspectRatio = `auto ${row.width} / ${row.height}`;
    return [page, make("div", { className: "sheet" }, image)];
  };
  return new Map(row.picture ? pages.map(sheetOf) : []);
}

function textsOf(blocks, sheets) {
  return blocks.flatMap((block, place) => {
    const text = rendered(block);
    text.classList.add("block");
    text.tabIndex = 0;
    const sheet = sheets.get(block.page);
    if (sheet && block.box) {
      link(text, sheet.appendChild(boxAt(block.box, "")));
      for (const [start, stop, box, isDoubted] of block.words) {
        if (box && isSought(block.text.slice(start, stop))) sheet.append(boxAt(box, "match"));
        else if (box && isDoubted) sheet.append(boxAt(box, "doubt"));
      }
    }
    const startsPage = blocks.at(-1).page > 1 && block.page !== blocks[place - 1]?.page;
    return startsPage ? [make("div", { className: "facts" }, `Page ${block.page}`), text] : text;
  });
}

function nearbyOf({ nearby_text: text }) {
  return text && make("p", { className: "facts" }, "Near it: ", ...marked(text));
}

const wordsOfPlace = (place) => `${place.source}\n${place.nearby_text ?? ""}`;

function otherPlace(place) {
  const name = make("div", { className: "facts" }, placeName(place));
  return make("li", {}, ...marked(place.source), name, nearbyOf(place));
}

function copiesOf({ also }) {
  const summary = make("summary", {}, `${number(also.length)} more with the same bytes`);
  const open = also.length <= PLACES_UNFOLDED || also.some((place) => isSought(wordsOfPlace(place)));
  return make("details", { open }, summary, make("ul", {}, ...also.map(otherPlace)));
}

async function view(rowNumber) {
  const [rows, details] = await Promise.all([
    load(`rows-${Math.floor(rowNumber / data.part_rows)}`),
    load(`blocks-${Math.floor(rowNumber / data.detailed)}`),
  ]);
  const row = rows[rowNumber % data.part_rows];
  if (!row || address().get("row") !== String(rowNumber)) return;
  const [sheets, blocks] = [sheetsOf(row), details[rowNumber % data.detailed] ?? []];
  const about = [
    factsOf(row),
    row.original && make("a", { href: row.original }, "Open the original"),
    row.also && copiesOf(row),
    ...remarksOn(row),
    nearbyOf(row),
  ];
  byId("name").replaceChildren(row.source, ...badges(row).filter(Boolean).map(badge));
  byId("about").replaceChildren(...about.filter(Boolean));
  byId("text").replaceChildren(...textsOf(blocks, sheets));
  byId("sheets").replaceChildren(...(sheets.size ? sheets.values() : [noPicture(row)]));
  showCorrector(row, blocks);
  zoomTo(0);
  if (!byId("viewer").open) byId("viewer").showModal();
  // The block that had the focus has gone with the last image, and the keys would go with it.
  if (!byId("viewer").contains(document.activeElement)) byId("picture").focus();
  for (const pane of ["side", "picture"]) byId(pane).scrollTo(0, 0);
  for (const pane of ["text", "sheets"]) {
    byId(pane).querySelector(".match")?.scrollIntoView({ block: "center" });
  }
}

function zoomTo(level) {
  const pane = byId("picture");
  const before = ZOOMS[zoom];
  zoom = Math.min(Math.max(level, 0), ZOOMS.length - 1);
  const centred = (start, length) => ((start + length / 2) * ZOOMS[zoom]) / before - length / 2;
  const place = [centred(pane.scrollLeft, pane.clientWidth), centred(pane.scrollTop, pane.clientHeight)];
  byId("sheets").style.width = `${ZOOMS[zoom]}%`;
  pane.scrollTo(...place);
}

byId("zoom-in").onclick = () => zoomTo(zoom + 1);
byId("zoom-out").onclick = () => zoomTo(zoom - 1);
byId("text").onclick = ({ target }) => {
  const doubt = target.closest("mark.doubt");
  if (doubt) startFixing(doubt.textContent, doubt.box);
};
