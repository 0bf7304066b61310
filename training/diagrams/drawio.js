// Draws a page of draw.io, and returns its size and cap height, and the rest of its truth.
({ xml, icons, font, lines, longest }) => {
  const MARGIN = 15;
  const SHAPES = ["rectangle", "ellipse", "doubleEllipse", "rhombus", "cylinder", "cloud",
    "hexagon", "swimlane", "line", "label", "actor"];
  document.body.style.cssText = "margin: 0; background: white";
  document.body.innerHTML = '<div style="position: absolute; width: 4000px; height: 4000px"></div>';
  const graph = new mxGraph(document.body.firstChild);
  graph.foldingEnabled = false;
  graph.htmlLabels = true;
  graph.convertValueToString = ({ value }) =>
    (value?.getAttribute?.("label") ?? (typeof value === "string" ? value : "")).replace(/<img[^>]*>/g, "");

  const sheet = graph.getStylesheet();
  const plain = { strokeColor: "#000000", fontColor: "#000000", fontSize: 12 };
  Object.assign(sheet.getDefaultVertexStyle(), plain, { fillColor: "#ffffff" });
  Object.assign(sheet.getDefaultEdgeStyle(), plain, { labelBackgroundColor: "#ffffff", rounded: 1 });
  const bare = { fillColor: null, strokeColor: null };
  sheet.putCellStyle("text", { ...bare, align: "left", verticalAlign: "top" });
  sheet.putCellStyle("edgeLabel", { ...bare, labelBackgroundColor: "#ffffff" });
  sheet.putCellStyle("group", { ...bare, verticalAlign: "top" });
  sheet.putCellStyle("ellipse", { shape: "ellipse", perimeter: "ellipsePerimeter" });
  sheet.putCellStyle("rhombus", { shape: "rhombus", perimeter: "rhombusPerimeter" });
  sheet.putCellStyle("swimlane", { shape: "swimlane", startSize: 23, fontStyle: 1 });
  sheet.putCellStyle("line", { shape: "line", fillColor: null });
  sheet.putCellStyle("image", { shape: "image", verticalAlign: "top", verticalLabelPosition: "bottom" });

  const given = graph.getCellStyle.bind(graph);
  graph.getCellStyle = (cell) => {
    const style = { ...given(cell), fontFamily: font, image: null, rotation: 0 };
    for (const key of ["strokeColor", "fontColor"]) if (style[key] === "default") style[key] = "#000000";
    for (const key of ["fillColor", "labelBackgroundColor"]) if (style[key] === "default") style[key] = "#ffffff";
    if (cell.edge) {
      const own = { ...style, shape: "connector", strokeColor: style.strokeColor ?? "#000000", ...lines };
      return hasHead(style.endArrow) ? own : { ...own, endArrow: style.endArrow };
    }
    if (!cell.vertex || SHAPES.includes(style.shape)) return style;
    const { width, height } = cell.geometry;
    const isApart = style.verticalLabelPosition || style.labelPosition;
    if (Math.max(width, height) < 110 && (isApart || !graph.getLabel(cell))) {
      const icon = icons[Math.round(width + height + `${style.shape}`.length) % icons.length];
      return { ...style, shape: "image", image: `data:image/png;base64,${icon}`, imageAspect: 0 };
    }
    return { ...style, shape: style.shape === "partialRectangle" ? "line" : "rectangle",
      ...(style.shape === "partialRectangle" ? bare : {}) };
  };
  const hasHead = (arrow) => /^(classic|block|open)/.test(arrow);
  graph.getLabel = (cell) => graph.convertValueToString(cell);

  const page = mxUtils.parseXml(xml);
  new mxCodec(page).decode(page.documentElement, graph.getModel());
  const { x, y, width, height } = graph.getGraphBounds();
  const scale = Math.min(1, longest / Math.max(width, height));
  graph.view.scaleAndTranslate(scale, MARGIN / scale - x, MARGIN / scale - y);

  const corners = ({ left, top, right, bottom }) => [[left, top], [right, top], [right, bottom], [left, bottom]];
  const boxOf = (s) => ({ left: s.x, top: s.y, right: s.x + s.width, bottom: s.y + s.height });
  const textOf = (state) => {
    const walker = state.text && document.createTreeWalker(state.text.node, NodeFilter.SHOW_TEXT);
    const range = document.createRange();
    const boxes = [];
    while (walker?.nextNode()) {
      range.selectNodeContents(walker.currentNode);
      if (walker.currentNode.data.trim()) boxes.push(range.getBoundingClientRect());
    }
    const edge = (pick, side) => pick(...boxes.map((box) => box[side]));
    if (!boxes.length) return null;
    return { left: edge(Math.min, "left"), top: edge(Math.min, "top"),
      right: edge(Math.max, "right"), bottom: edge(Math.max, "bottom") };
  };
  const outlineOf = (s) => {
    const unit = (points) => points.map(([a, b]) => [s.x + ((a + 1) * s.width) / 2, s.y + ((b + 1) * s.height) / 2]);
    if (s.style.shape === "rhombus") return unit([[0, -1], [1, 0], [0, 1], [-1, 0]]);
    if (!/llipse|cloud/.test(s.style.shape)) return corners(boxOf(s));
    return unit(Array.from({ length: 32 }, (_, n) => [Math.cos((n * Math.PI) / 16), Math.sin((n * Math.PI) / 16)]));
  };

  const states = graph.view.getStates().getValues();
  const edges = states.filter((s) => s.cell.edge && s.shape && s.absolutePoints.every(Boolean));
  const things = states.filter((s) => s.cell.vertex && !s.cell.parent.edge && s.style.shape !== "line");
  const texts = new Map(things.map((s) => [s, textOf(s)]));
  const ends = new Set(edges.flatMap(({ cell }) => [cell.source, cell.target]));
  const isIcon = (s) => s.style.shape === "image";
  const isFramed = (s) => !isIcon(s) && !!(s.style.strokeColor || s.style.fillColor);
  const holds = (a, b) =>
    a.width * a.height > b.width * b.height && mxUtils.contains(a, b.getCenterX(), b.getCenterY());
  const isABadge = (s) => isFramed(s) && Math.max(s.width, s.height) < 32 * scale;
  const isANode = (s) => ends.has(s.cell) || (texts.get(s) && !isABadge(s) && (isFramed(s) || isIcon(s)));
  const members = (s) => things.filter((other) => isANode(other) && holds(s, other));
  const isAContainer = (s) => members(s).some(isFramed) || members(s).length > 1;
  const containers = things.filter((s) => isFramed(s) && isAContainer(s));
  const leaves = things.filter((s) => (isANode(s) || (isFramed(s) && members(s).length)) && !isAContainer(s));
  const nodes = leaves.filter((s) => !leaves.some((other) => isFramed(other) && holds(other, s)));
  const isHigh = (s, container) => holds(container, s) && s.y - container.y < 25 * scale;
  const titleOf = (container) =>
    texts.get(container) ?? texts.get(things.find((s) => !isANode(s) && texts.get(s) && isHigh(s, container)));
  const nodeOutline = (s) => {
    const [own, text] = [boxOf(s), texts.get(s)];
    if (!text || isFramed(s)) return outlineOf(s);
    if (!isIcon(s)) return corners(text);
    const [left, right] = [Math.min(own.left, text.left), Math.max(own.right, text.right)];
    if (text.top < own.bottom - 4) {
      return corners({ left, right, top: Math.min(own.top, text.top), bottom: Math.max(own.bottom, text.bottom) });
    }
    const [a, b, c, d] = corners(own);
    return [a, b, c, [right, own.bottom], [right, text.bottom], [left, text.bottom], [left, own.bottom], d];
  };
  const along = (state) => {
    const path = state.shape.node.querySelector("path:not([visibility])");
    const count = Math.ceil(path.getTotalLength() / 4);
    const inner = Array.from({ length: count + 1 }, (_, n) => path.getPointAtLength(4 * n));
    return [state.absolutePoints[0], ...inner, state.absolutePoints.at(-1)].map((p) => [p.x, p.y]);
  };
  const connectors = edges
    .map((s) => [s, hasHead(s.style.startArrow), hasHead(s.style.endArrow)])
    .filter(([s, ...heads]) => s.length > 8 && (s.cell.source || s.cell.target || heads.includes(true)))
    .map(([s, ...heads]) => [along(s), ...heads]);
  const sizes = things.filter((s) => texts.get(s)).map((s) => s.style.fontSize).sort((a, b) => a - b);
  return [
    [width * scale + 2 * MARGIN, height * scale + 2 * MARGIN],
    0.72 * scale * Math.max(sizes[sizes.length >> 1] ?? 0, 11),
    nodes.map(nodeOutline),
    connectors,
    [...containers, ...nodes.filter(isFramed)].map(outlineOf),
    containers.map(titleOf).filter(Boolean).map(corners),
  ];
};
