const figures = JSON.parse(document.getElementById("figures").textContent);
const charts = [...document.querySelectorAll(".chart")];
const color = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
// Plotly reads a number on a date axis in the viewer's time zone, and a string as it stands.
const moment = (ms) => new Date(ms).toISOString().slice(0, -1);
const axis = { gridcolor: color("--rule"), zeroline: false };
const style = {
  margin: { l: 52, r: 14, t: 26, b: 26 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  font: { family: "system-ui, sans-serif", size: 11, color: color("--dim") },
  hovermode: "x unified",
  hoverlabel: { bgcolor: color("--card") },
  paper_bgcolor: "rgba(0,0,0,0)",
  plot_bgcolor: "rgba(0,0,0,0)",
};
const options = { displayModeBar: false, responsive: true, doubleClick: "reset" };

for (const chart of document.querySelectorAll(".load-chart")) {
  const { data, layout } = JSON.parse(chart.dataset.figure);
  const [xaxis, yaxis] = [layout.xaxis, layout.yaxis].map((own) => ({ ...axis, ...own }));
  const margin = { ...style.margin, b: 40 };
  Plotly.newPlot(chart, data, { ...style, ...layout, xaxis, yaxis, margin }, options);
}

charts.forEach(async (chart, index) => {
  const { data, layout } = figures[index];
  await Plotly.newPlot(
    chart,
    data.map((line) => ({ ...line, x: line.x.map(moment) })),
    {
      xaxis: { ...axis, ...layout.xaxis, range: layout.xaxis.range.map(moment), nticks: 8 },
      yaxis: { ...axis, ...layout.yaxis, fixedrange: true },
      shapes: layout.shapes.map((mark) => ({ ...mark, x0: moment(mark.x0), x1: moment(mark.x1) })),
      ...style,
    },
    options,
  );
  chart.on("plotly_relayout", () => {
    const range = chart.layout.xaxis.range;
    for (const other of charts) {
      if (String(other.layout.xaxis.range) !== String(range)) {
        Plotly.update(other, {}, { "xaxis.range": [...range] });
      }
    }
  });
});
