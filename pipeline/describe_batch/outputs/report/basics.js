// The scripts are joined in the page: basics, matching, corrections, corrector, viewer, list.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const number = (value) => (value ?? 0).toLocaleString("en");

// Children that are strings become text nodes, so nothing from an image is ever parsed as markup.
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

const awaited = new Map();

function load(name) {
  if (name === "rows-0") return Promise.resolve(data.first);
  if (!awaited.has(name)) {
    let resolve;
    const promise = new Promise((given) => {
      resolve = given;
    });
    const script = make("script", { src: `data/${name}.js`, onerror: () => arrived(name, []) });
    awaited.set(name, { promise, resolve, script });
    document.head.append(script);
  }
  return awaited.get(name).promise;
}

function arrived(name, value) {
  const { resolve, script } = awaited.get(name);
  awaited.delete(name);
  script.remove();
  resolve(value);
}

// The search, the filter and the open row live in the address, so Back and reload keep them.
const address = () => new URLSearchParams(location.hash.slice(1));

function addressWith(changes) {
  const values = address();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") values.delete(name);
    else values.set(name, value);
  }
  return `#${values}`;
}

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
const soughtWords = () => folded(address().get("q") ?? "").split(/\s+/).filter(Boolean);

const isSought = (text) => soughtWords().some((word) => folded(text).includes(word));

function withMatches(text) {
  if (!soughtWords().length || !isSought(text)) return [text];
  return text.split(/(\s+)/).map((word) => (isSought(word) ? make("mark", { className: "match" }, word) : word));
}

// A stretch of a text, with what is sought marked. `doubts` has the start, stop and box of words.
function marked(text, doubts = [], from = 0, to = text.length) {
  const pieces = [];
  let position = from;
  for (const [start, stop, box] of doubts.filter(([start, stop]) => from <= start && stop <= to)) {
    const doubt = { className: "doubt", title: "This may be misread", box };
    pieces.push(...withMatches(text.slice(position, start)));
    pieces.push(make("mark", doubt, ...withMatches(text.slice(start, stop))));
    position = stop;
  }
  return [...pieces, ...withMatches(text.slice(position, to))];
}
