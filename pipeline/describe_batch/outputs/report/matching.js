// Where a correction would apply. It has to find the same places as document/replacing.py.
const UNSPACED = /[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]/;
const OPENING = "\"'`*~([{<“‘«";
const CLOSING = "\"'`*~)]}>”’».,:;!?…";
const SHORTEST_PART = 3;
const REACH = 40;

// `beyond` runs outward from the edge, up to the next space.
function isEdge(found, edge, beyond, punctuation, isAlone) {
  if (beyond.every((sign) => punctuation.includes(sign)) || UNSPACED.test(edge + beyond[0])) return true;
  const isName = found.length >= SHORTEST_PART && /\p{L}/u.test(found);
  const goesOnAsNumber = /\d/.test(edge) && /^[.,]\d/.test(beyond.join(""));
  return !isAlone && isName && !/[\p{L}\p{N}]/u.test(beyond[0]) && !goesOnAsNumber;
}

function isWhole(text, start, stop, isAlone) {
  const found = text.slice(start, stop);
  const before = [...text.slice(Math.max(start - REACH, 0), start).match(/\S*$/)[0]].reverse();
  const after = [...text.slice(stop, stop + REACH).match(/^\S*/)[0]];
  if (!/[\p{L}\p{N}_]/u.test(found)) return !before.length && !after.length;
  return isEdge(found, found[0], before, OPENING, isAlone) && isEdge(found, found.at(-1), after, CLOSING, isAlone);
}

function boxAround(boxes) {
  if (!boxes.length) return undefined;
  return [Math.min, Math.min, Math.max, Math.max].map((outermost, n) => outermost(...boxes.map((box) => box[n])));
}

function placesInBlock({ text, words, page }, pattern, isAlone) {
  return [...text.matchAll(pattern)].flatMap(({ 0: found, index: start }) => {
    const stop = start + found.length;
    const own = words.filter(([first, last]) => first < stop && start < last);
    if (!isWhole(text, start, stop, isAlone) || (words.length && !own.length)) return [];
    return { text, start, stop, page, box: boxAround(own.map(([, , box]) => box).filter(Boolean)) };
  });
}

// In the blocks of one answer. A word that stands alone is meant, or else one part of a compound.
function placesOf(find, blocks) {
  const literal = find.split(/\s+/).map((word) => word.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const pattern = new RegExp(literal.join("[ \\t]+"), "g");
  const alone = blocks.flatMap((block) => placesInBlock(block, pattern, true));
  return alone.length ? alone : blocks.flatMap((block) => placesInBlock(block, pattern, false));
}
