// A ref that scrolls its element into sight, such as the chosen row of a short list.

export function scrollIntoViewRef(element: HTMLElement | null): void {
  // Scrolling is deferred, because a dialog has no layout until after its refs are set.
  if (element) queueMicrotask(() => element.scrollIntoView({ block: "nearest" }));
}
