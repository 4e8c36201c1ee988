// Typed access to the elements of page.html.

/** @type {<Found extends Element>(within: ParentNode, selector: string, type: new () => Found) => Found} */
export function findAs(within, selector, type) {
  const element = within.querySelector(selector);
  if (element instanceof type) return element;
  throw new Error(`page.html has no ${selector}`);
}

/** @type {(within: ParentNode, selector: string) => HTMLElement} */
export const find = (within, selector) => findAs(within, selector, HTMLElement);

/** @type {(templateId: string) => HTMLElement} */
export function stamp(templateId) {
  const { content } = findAs(document, `#${templateId}`, HTMLTemplateElement);
  return find(document.importNode(content, true), "*");
}

/**
 * Leaves the same text alone, which keeps a selection and spares a screen reader.
 * @type {(element: HTMLElement, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
