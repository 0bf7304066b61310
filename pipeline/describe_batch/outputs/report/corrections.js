// Corrections that are made here wait in the browser, until they are downloaded with the others.
const withoutLine = ({ line, ...rest }) => JSON.stringify(rest);
const applied = data.corrections.map(withoutLine);
const storageKey = `describe-batch ${data.store} ${data.run.run}`;
const corrections = new Set(storedCorrections() ?? applied);

function storedCorrections() {
  try {
    return JSON.parse(localStorage.getItem(storageKey));
  } catch {
    return null; // some browsers give a page from disk no storage
  }
}

function changeCorrections(change) {
  change(corrections);
  try {
    localStorage.setItem(storageKey, JSON.stringify([...corrections]));
  } catch {
    byId("verdict").value = "Download the corrections before you leave this page.";
  }
  showDownload();
}

function showDownload() {
  byId("download").hidden = !corrections.size && !applied.length;
  byId("download").textContent = `Download corrections (${corrections.size})`;
}

function download() {
  const file = new Blob([...corrections].map((line) => `${line}\n`), { type: "application/jsonl" });
  make("a", { href: URL.createObjectURL(file), download: "corrections.jsonl" }).click();
}

function showCorrector(row) {
  const form = byId("correct");
  const { find, replace, description, describe, hide } = form.elements;
  const target = { sha256: row.sha256, source: row.source };
  const add = (correction) => {
    byId("verdict").value = "Noted. Download the file, and run with --corrections FILE.";
    changeCorrections((all) => all.add(JSON.stringify({ ...target, ...correction })));
    showMade(row);
  };
  form.reset();
  form.hidden = !row.sha256;
  description.value = row.description ?? "";
  form.onsubmit = (event) => {
    event.preventDefault();
    const wrong = find.value.trim();
    if (wrong && `${row.description}\n${row.ocr_text}`.includes(wrong)) {
      add({ find: wrong, replace: replace.value.trim() });
    } else byId("verdict").value = "The text does not have that word.";
  };
  describe.onclick = () => description.value.trim() && add({ description: description.value.trim() });
  hide.onclick = () => add({ hide: true });
  form.elements.download.onclick = download;
  showMade(row);
}

function showMade(row) {
  const items = [...corrections].flatMap((line) => {
    const { sha256, source, find, replace, description } = JSON.parse(line);
    if (sha256 ? sha256 !== row.sha256 : source !== row.source) return [];
    const said = find ? `${find} → ${replace ?? ""}` : (description ?? "Hidden");
    const onclick = () => {
      changeCorrections((all) => all.delete(line));
      showMade(row);
    };
    return make("li", {}, said, make("button", { type: "button", onclick }, "Remove"));
  });
  byId("made").replaceChildren(...items);
}
