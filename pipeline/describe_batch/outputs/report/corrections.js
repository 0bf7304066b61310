// Corrections that are made here wait in the browser until a run has applied them. Each change
// has a key of its own, so that neither another tab nor the next run's report can lose it.
const CORRECTION_KEYS = ["sha256", "source", "find", "replace", "description", "hide", "page", "box", "remembered"];
const PREFIX = `describe-batch correction ${data.store} `;
const lineOf = (correction) => JSON.stringify(correction, CORRECTION_KEYS);
const applied = data.corrections.map(lineOf);
const unstored = new Map(); // some browsers give a page from disk no storage

function storedChanges() {
  try {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith("describe-batch correction "));
    return ours.map((key) => [key, JSON.parse(localStorage.getItem(key))]);
  } catch {
    return [];
  }
}

// In the order that they were made. A folder that was rebuilt in the same place has another store.
function changes() {
  return [...new Map([...storedChanges(), ...unstored])]
    .filter(([key, { path }]) => key.startsWith(PREFIX) || path === location.pathname)
    .map(([key, change]) => ({ ...change, key }))
    .sort((a, b) => a.time - b.time);
}

function store({ key, ...change }) {
  try {
    localStorage.setItem(key, JSON.stringify(change));
  } catch {
    unstored.set(key, change);
  }
}

function forget({ key }) {
  if (!unstored.delete(key)) localStorage.removeItem(key);
}

function noteChange(line, isWanted) {
  const earlier = changes();
  for (const change of earlier) if (change.line === line) forget(change);
  const time = Math.max(Date.now(), ...earlier.map((change) => change.time + 1));
  const made = { line, isWanted, time, run: data.run.run, path: location.pathname };
  if (isWanted || applied.includes(line)) store({ key: PREFIX + line, ...made });
  showDownload();
}

function forgetApplied() {
  for (const change of changes()) {
    if (change.run < data.run.run && change.isWanted === applied.includes(change.line)) forget(change);
  }
}

function currentCorrections() {
  const lines = new Set(applied);
  for (const { line, isWanted } of changes()) {
    lines.delete(line);
    if (isWanted) lines.add(line);
  }
  return [...lines];
}

function showDownload() {
  const count = currentCorrections().length;
  const waiting = changes().filter((change) => !change.isDownloaded).length;
  const remark = waiting ? `, ${waiting} not yet downloaded` : "";
  byId("download").hidden = !count && !applied.length;
  byId("download").textContent = `Download corrections (${count}${remark})`;
  byId("download").classList.toggle("warning", waiting > 0);
}

function download() {
  const file = new Blob(currentCorrections().map((line) => `${line}\n`), { type: "application/jsonl" });
  make("a", { href: URL.createObjectURL(file), download: "corrections.jsonl" }).click();
  for (const change of changes()) store({ ...change, isDownloaded: true });
  showDownload();
  showMade();
}

addEventListener("storage", () => {
  showDownload();
  showMade();
});
addEventListener("beforeunload", (event) => {
  if ([...unstored.values()].some((change) => !change.isDownloaded)) event.preventDefault();
});
