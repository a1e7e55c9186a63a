// Highlights a cluster's ribbons in the Sankey diagram, and lists its results beside it.

let selectedNode = null; // the node that was clicked; hovering or focusing another overrides it temporarily

// Highlight `node` and list its results. If `node` is null, list the disagreements instead.
function highlightNode(node) {
  const diagram = document.querySelector(".flow");
  const panel = document.getElementById("moves");
  if (!diagram) return;
  const { end, cluster, name } = node?.dataset ?? {};
  const isInCluster = (element) => Boolean(node) && element.dataset[end] === cluster;
  diagram.classList.toggle("pointing", Boolean(node));
  for (const element of diagram.querySelectorAll(".lit")) element.classList.remove("lit");
  for (const ribbon of [...diagram.querySelectorAll(".ribbon")].filter(isInCluster)) {
    ribbon.classList.add("lit");
    for (const side of ["source", "target"]) {
      diagram.querySelector(`.${side}[data-cluster="${ribbon.dataset[side]}"]`).classList.add("lit");
    }
  }
  for (const row of panel.querySelectorAll("li")) row.hidden = !(node ? isInCluster(row) : "moved" in row.dataset);
  const heading = panel.querySelector("h2");
  const headingText = name ?? heading.dataset.usual;
  if (heading.textContent !== headingText) heading.textContent = headingText;
  panel.querySelector("button").hidden = !selectedNode;
}

for (const type of ["pointerover", "focusin"]) {
  addEventListener(type, ({ target }) => highlightNode(target.closest?.(".node") ?? selectedNode));
}

addEventListener("click", (event) => {
  const node = event.target.closest(".node");
  if (!node && !event.target.matches("#moves button")) return;
  event.preventDefault();
  const previousNode = selectedNode;
  selectedNode = node;
  highlightNode(node);
  if (!node) {
    previousNode.focus();
    highlightNode(null); // the focusin listener has just highlighted it again
    return;
  }
  const list = document.querySelector("#moves ol");
  list.scrollTop = 0;
  list.focus({ preventScroll: true });
  document.getElementById("moves").scrollIntoView({ block: "nearest" });
});

addEventListener("swapped", () => (selectedNode = null));
