// Draws a Mermaid diagram, and returns its size, the outlines of its nodes, clusters and
// clusters' names, and its connectors.
async ([source, config, paper]) => {
  document.body.style.cssText = `margin: 12px; background: ${paper}`;
  mermaid.initialize({ startOnLoad: false, ...config });
  document.body.innerHTML = (await mermaid.render(`d${Date.now()}`, source)).svg;
  const svg = document.querySelector("svg");
  svg.style.width = svg.style.maxWidth = `${svg.viewBox.baseVal.width}px`;
  const along = (shape, step) => {
    const length = shape.getTotalLength();
    const count = Math.ceil(length / step);
    const matrix = shape.getScreenCTM();
    return Array.from({ length: count + 1 }, (_, n) => {
      const { x, y } = shape.getPointAtLength((length * n) / count || 0).matrixTransform(matrix);
      return [x, y];
    });
  };
  const outline = (node) => {
    const shapes = [...node.querySelectorAll("polygon, circle, ellipse")];
    const { left, top, right, bottom } = node.getBoundingClientRect();
    if (shapes.length) return shapes.flatMap((shape) => along(shape, 12));
    return [[left, top], [right, top], [right, bottom], [left, bottom]];
  };
  const has = (path, end) => /url\(.*#.*(point|barb|dependency|extension)/.test(path.getAttribute(`marker-${end}`));
  const { right, bottom } = svg.getBoundingClientRect();
  return [
    [right + 12, bottom + 12],
    [...svg.querySelectorAll("g.node, g.rough-node")].map(outline),
    [...svg.querySelectorAll("g.cluster > rect")].map(outline),
    [...svg.querySelectorAll("g.cluster-label")].map(outline),
    [...svg.querySelectorAll("path.flowchart-link, path.transition, path.relation")].map((path) => [
      along(path, 8),
      has(path, "start"),
      has(path, "end"),
    ]),
  ];
};
