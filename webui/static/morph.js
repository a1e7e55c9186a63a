// Patches a DOM subtree in place to match a newly rendered copy. Nodes that are reused keep their
// focus, their scroll position and any text that is being typed.

const getNodeKey = (node) => `${node.nodeName}#${node.id ?? ""}`;

// Patch the node `current` and its descendants to match `updated`.
export function morphNode(current, updated) {
  if (current.nodeType !== Node.ELEMENT_NODE) {
    if (current.nodeValue !== updated.nodeValue) current.nodeValue = updated.nodeValue;
    return;
  }
  const isTyping = isEdited(current) && current === document.activeElement;
  if (current.matches("details[id]")) updated.open ||= current.open;
  for (const { name } of [...current.attributes]) if (!updated.hasAttribute(name)) current.removeAttribute(name);
  for (const { name, value } of updated.attributes) if (current.getAttribute(name) !== value) current.setAttribute(name, value);
  const value = updated.value;
  morphChildren(current, updated);
  if (!current.matches("input, select, textarea") || isTyping) return;
  if (current.value !== value) current.value = value;
  current.submittedValue = null;
}

// Return whether the value of `field` has changed since it was rendered or last submitted.
function isEdited(field) {
  if (!field.matches("input, textarea")) return false;
  return field.value !== (field.submittedValue ?? field.defaultValue);
}

// Reuse the children of `current` that match a child of `updated` by tag name and id.
function morphChildren(current, updated) {
  const unmatchedByKey = new Map();
  for (const node of current.childNodes) {
    if (!unmatchedByKey.has(getNodeKey(node))) unmatchedByKey.set(getNodeKey(node), []);
    unmatchedByKey.get(getNodeKey(node)).push(node);
  }
  const pairs = [...updated.childNodes].map((node) => [unmatchedByKey.get(getNodeKey(node))?.shift(), node]);
  for (const nodes of unmatchedByKey.values()) for (const node of nodes) node.remove();

  let cursor = current.firstChild;
  for (const [reusedNode, newNode] of pairs) {
    // Moving an element would blur it, so the nodes before the focused one are moved after it instead.
    while (reusedNode?.contains(document.activeElement) && cursor !== reusedNode) {
      const skippedNode = cursor;
      cursor = cursor.nextSibling;
      reusedNode.after(skippedNode);
    }
    if (reusedNode && reusedNode === cursor) cursor = cursor.nextSibling;
    else current.insertBefore(reusedNode ?? newNode, cursor);
    if (reusedNode) morphNode(reusedNode, newNode);
  }
}

// Fetch `url` and parse the response as an HTML document.
export async function fetchPage(url, options) {
  const response = await fetch(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
