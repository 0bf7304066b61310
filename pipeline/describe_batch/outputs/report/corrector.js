// The form that corrects the open image, and its preview of the places that a fix would change.
const CONTEXT = 30; // characters on each side of a place
const corrector = byId("correct");
let corrected = null; // the open row and its blocks
let previewed = []; // places, each with its checkbox

const tell = (verdict) => Object.assign(byId("verdict"), { value: verdict });
const isAbout = (row, { sha256, source }) => (sha256 ? sha256 === row.sha256 : source === row.source);

function placeItem({ text, start, stop, tick }) {
  const before = text.slice(Math.max(start - CONTEXT, 0), start).split("\n").at(-1);
  const after = text.slice(stop, stop + CONTEXT).split("\n")[0];
  const [old, right] = [text.slice(start, stop), corrector.elements.replace.value.trim()];
  const sentence = make("span", {}, before, make("del", {}, old), make("ins", {}, right), after);
  return make("li", {}, make("label", {}, tick, sentence));
}

function showPreview() {
  byId("preview").replaceChildren(...previewed.map(placeItem));
}

// `meant` is the box of a word that was clicked. Without one, every place starts ticked.
function findPlaces(meant) {
  const wrong = corrector.elements.find.value.trim();
  const description = [{ text: corrected.row.description ?? "", words: [] }];
  const places = wrong ? [corrected.blocks, description].flatMap((blocks) => placesOf(wrong, blocks)) : [];
  const isMeant = ({ box }) => String(box) === String(meant);
  const isNarrowed = meant && places.some(isMeant);
  previewed = places.map((place) => {
    return { ...place, tick: make("input", { type: "checkbox", checked: !isNarrowed || isMeant(place) }) };
  });
  tell(wrong && !places.length ? "The text does not have that as a whole word." : "");
  showPreview();
}

function startFixing(word, box) {
  const { find, replace } = corrector.elements;
  find.value = word;
  replace.value = word;
  findPlaces(box);
  replace.focus();
}

// It takes the place of any earlier correction of the same thing.
function addCorrection(correction) {
  const { row } = corrected;
  const subject = ({ find, page, box, description, hide }) => JSON.stringify([find, page, box, !description, !hide]);
  for (const { line, isWanted } of changes()) {
    const earlier = JSON.parse(line);
    if (isWanted && isAbout(row, earlier) && subject(earlier) === subject(correction)) noteChange(line, false);
  }
  noteChange(lineOf({ sha256: row.sha256, source: row.source, ...correction }), true);
  tell("Noted. Download the file, and run with --corrections FILE.");
  showMade();
}

function fixWord() {
  const [find, replace] = ["find", "replace"].map((name) => corrector.elements[name].value.trim());
  const ticked = previewed.filter(({ tick }) => tick.checked);
  if (!previewed.length) tell("The text does not have that as a whole word.");
  else if (find === replace) tell("Type the right word in place of the wrong one.");
  else if (!ticked.length) tell("Tick the places that should change.");
  else if (ticked.length === previewed.length) addCorrection({ find, replace });
  else if (ticked.every(({ box }) => box)) {
    for (const { page, box } of ticked) addCorrection({ find, replace, page, box });
  } else tell("A place that is not on the picture cannot be singled out. Tick all, or give more words.");
}

function madeItem(line) {
  const { find, replace, box, description, hide } = JSON.parse(line);
  const fix = find && `${find} → ${replace ?? ""}${box ? ", in one place" : ""}`;
  const said = fix || description || (hide ? "Hidden" : "A fix that matches nothing");
  const change = changes().find((change) => change.line === line);
  const state = change && (change.isDownloaded ? "not yet applied" : "not yet downloaded");
  const onclick = () => {
    noteChange(line, false);
    showMade();
  };
  return make("li", {}, said, state && badge(state), make("button", { type: "button", onclick }, "Remove"));
}

function showMade() {
  const own = currentCorrections().filter((line) => corrected && isAbout(corrected.row, JSON.parse(line)));
  byId("made").replaceChildren(...own.map(madeItem));
}

function showCorrector(row, blocks) {
  corrected = { row, blocks };
  corrector.reset();
  corrector.hidden = !row.sha256;
  corrector.elements.description.value = row.description ?? "";
  findPlaces();
  showMade();
}

corrector.onsubmit = (event) => {
  event.preventDefault();
  fixWord();
};
corrector.elements.find.oninput = () => findPlaces();
corrector.elements.replace.oninput = showPreview;
corrector.elements.hide.onclick = () => addCorrection({ hide: true });
corrector.elements.download.onclick = download;
corrector.elements.describe.onclick = () => {
  const description = corrector.elements.description.value.trim();
  if (description) addCorrection({ description });
};
