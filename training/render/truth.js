// The truth of the page that shows, in the form that `training/truth.py` describes.
// A composed screen says what its elements are in `data-kind`, and whose value or control they are
// in `data-of`. On any other page that is told from tags, roles and looks.
(isComposed) => {
  const [nodes, words, marks, references, numbers] = [[], [], [], [], new Map()];
  const pen = new OffscreenCanvas(1, 1).getContext("2d");
  const [metrics, range] = [new Map(), document.createRange()];
  const TAGS = { TABLE: "table", TR: "row", TD: "cell", TH: "head", PRE: "code", LABEL: "label", DT: "label", DD: "value" };
  const FIELDS = "input:not([type]), input:is([type=text], [type=email], [type=number], [type=search], [type=url]), select, textarea";
  const alphaOf = (colour) => (colour.startsWith("rgba") ? Number.parseFloat(colour.split(",")[3]) : 1);
  const edgesOf = ({ left, top, right, bottom }) => [left, top, right, bottom];
  const addNode = (parent, kind) => nodes.push([parent, kind, -1]) - 1;

  function metricsOf(style) {
    const font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
    pen.font = font;
    if (!metrics.has(font)) metrics.set(font, pen.measureText("H"));
    return metrics.get(font);
  }

  function shows(element, { left, top, width, height }) {
    for (const above of document.elementsFromPoint(left + width / 2, top + height / 2)) {
      if (above === element || element.contains(above)) return true;
      if (above.contains(element)) return false;
      const { backgroundColor, opacity } = getComputedStyle(above);
      if (alphaOf(backgroundColor) * opacity > 0.75) return false;
    }
    return false;
  }

  function addWord(text, box, style, node) {
    const { fontBoundingBoxAscent: up, fontBoundingBoxDescent: down, actualBoundingBoxAscent: cap } = metricsOf(style);
    const scale = box.height / (up + down);
    const baseline = box.top + up * scale;
    words.push([style.textTransform === "uppercase" ? text.toUpperCase() : text, box.left, baseline - cap * scale, box.right, baseline, node]);
  }

  function boxesOf(text, start, stop) {
    range.setStart(text, start);
    range.setEnd(text, stop);
    return [...range.getClientRects()].filter((box) => box.width > 0.5);
  }

  // Each with the box of its line, as a long word may be broken.
  function* piecesOf(text, start, stop) {
    let end = stop;
    while (end > start + 1 && boxesOf(text, start, end).length > 1) end -= 1;
    for (const box of boxesOf(text, start, end).slice(0, 1)) yield [text.data.slice(start, end), box];
    if (end < stop) yield* piecesOf(text, end, stop);
  }

  // `run` is the stretch of inline text that is being read, which a block or a line break ends.
  function readText(text, style, run) {
    if (style.visibility !== "visible" || /icon|symbols/i.test(style.fontFamily.split(",")[0])) return;
    for (const { 0: word, index } of text.data.matchAll(/\S+|\n/g)) {
      if (word === "\n") {
        if (style.whiteSpace.startsWith("pre")) run.node = null;
        continue;
      }
      for (const [piece, box] of piecesOf(text, index, index + word.length)) {
        if (box.top > innerHeight) return;
        if (!shows(text.parentElement, box)) continue;
        run.node ??= addNode(run.parent, "text");
        addWord(piece, box, style, run.node);
      }
    }
  }

  function readField(field, style, box, node) {
    const text = (field.selectedOptions?.[0]?.text ?? (field.value || field.placeholder) ?? "").trim();
    if (field.multiple || text.includes("\n") || !shows(field, box)) return;
    const { fontBoundingBoxAscent: up, fontBoundingBoxDescent: down } = metricsOf(style);
    const isOnTop = field.tagName === "TEXTAREA";
    const inset = (side) => Number.parseFloat(style[`padding${side}`]) + Number.parseFloat(style[`border${side}Width`]);
    const top = box.top + inset("Top") + (isOnTop ? 2 : (box.height - inset("Top") - inset("Bottom") - up - down) / 2);
    const run = addNode(node, "text");
    for (const { 0: word, index } of text.matchAll(/\S+/g)) {
      const left = box.left + inset("Left") + pen.measureText(text.slice(0, index)).width;
      const right = left + pen.measureText(word).width;
      if (right < box.right) addWord(word, { left, right, top, height: up + down }, style, run);
    }
  }

  // A framework often hides the input, and draws the control at the start of its label.
  function readControl(input, style, box, node) {
    const label = input.labels?.[0];
    if (label) references.push([node, label]);
    if (style.opacity > 0.3 && box.width > 8 && style.clip === "auto") {
      if (shows(input, box)) marks.push([input.checked ? "on" : "off", ...edgesOf(box), node]);
    } else if (label || input.parentElement) {
      const { left, top, right, bottom } = (label ?? input).parentElement.getBoundingClientRect();
      marks.push(["unknown", left - 4, top - 4, right + 4, bottom + 4, node]);
    }
  }

  function looksLikeAPanel(element, style, box) {
    if (box.height < 64 || box.width < 90 || element.closest("table, li:not(:has(li))") || element.matches(FIELDS)) return false;
    const isFramed = Number.parseFloat(style.borderLeftWidth) + Number.parseFloat(style.borderRightWidth) > 0;
    return isFramed || style.boxShadow !== "none" || alphaOf(style.backgroundColor) > 0.5 || element.matches("aside, nav");
  }

  function kindOf(element, style, box) {
    if (element.dataset.kind || (isComposed && !element.matches("table, tr, td, th"))) return element.dataset.kind ?? "";
    if (element.matches(FIELDS)) return "value";
    if (/^H[1-6]$/.test(element.tagName) && Number.parseFloat(style.fontSize) > 17) return "heading";
    if (element.tagName === "TH" && !element.closest("thead")) return "cell";
    if (element.tagName === "svg" && box.width > 80) return "unknown";
    return TAGS[element.tagName] ?? (looksLikeAPanel(element, style, box) ? "panel" : "");
  }

  function markOf(element, box) {
    if (element.dataset.mark || isComposed) return element.dataset.mark;
    if (element.matches("canvas, img, iframe") && box.width > 56) return "unknown";
    const names = element.getAttribute("class") ?? "";
    if (box.width > 90 || box.height > 44) return null;
    if (/check|switch|toggle-o|radio|square-o|circle-o|fa-circle|fa-square/.test(names)) return "unknown";
    return /(times|close|-x|xmark)( |$)/.test(names) ? "cross" : null;
  }

  function visit(element, run) {
    const style = getComputedStyle(element);
    if (element.tagName === "BR") run.node = null;
    if (style.display === "none" || (style.opacity === "0" && element.tagName !== "INPUT")) return;
    const box = element.getBoundingClientRect();
    if (box.height > 0 && (box.top > innerHeight || (box.bottom < 0 && style.position !== "static"))) return;
    const kind = kindOf(element, style, box);
    const isInline = style.display === "inline" && !kind && !(element instanceof SVGElement) && !element.dataset.mark;
    const own = isInline ? run : { parent: addNode(run.parent, kind), node: null };
    if (!style.display.startsWith("inline") && style.position !== "absolute") run.node = null;
    numbers.set(element, own.parent);
    if (element.dataset.of) references.push([own.parent, document.getElementById(element.dataset.of)]);
    if (element.tagName === "DD") references.push([own.parent, element.previousElementSibling]);
    if (!isComposed && element.matches("input:is([type=checkbox], [type=radio])")) return readControl(element, style, box, own.parent);
    const mark = markOf(element, box);
    if (mark && (mark === "unknown" || shows(element, box))) marks.push([mark, ...edgesOf(box), own.parent]);
    if (mark === "on" || mark === "off") return; // a word on a switch is part of it
    if (element.dataset.mark === "unknown" && element instanceof SVGGElement) return; // a turned text has no level box
    if (element.matches(FIELDS)) return readField(element, style, box, own.parent);
    for (const child of element.childNodes) {
      if (child.nodeType === Node.TEXT_NODE) readText(child, style, own);
      else if (child.nodeType === Node.ELEMENT_NODE) visit(child, own);
    }
  }

  visit(document.body, { parent: -1, node: null });
  for (const [node, target] of references) nodes[node][2] = numbers.get(target) ?? -1;
  return JSON.stringify({ scale: devicePixelRatio, is_exact: isComposed, nodes, words, marks });
}
