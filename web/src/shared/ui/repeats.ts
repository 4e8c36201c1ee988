// Keeps an action from happening twice, on every screen. It drops the second click of a double
// click, a click on a button whose work has not ended, and the repeats of a held key.
import { commandFor } from "../lib/shortcuts";

/** A button that only steps through something, such as to the previous day, has the attribute. */
const REPEATABLE = "[data-repeatable]";
/** The editor's find bar is CodeMirror's own, so it cannot have the attribute. */
const FIND_BUTTONS = ".cm-search :is([name=next], [name=prev], [name=replace])";
const FIND_FIELD = ".cm-search [name=search]";
const TAKES_EVERY_CLICK = `input, select, summary, ${REPEATABLE}, ${FIND_BUTTONS}`;
const CONTROLS = "button, [role=option], [role=treeitem], [role=tab]";
const MOVING_KEYS = /^(Arrow.*|Page.*|Home|End|Tab)$/;

let lastClick: MouseEvent | undefined;
/** The element that had the focus when the key that is now held went down. */
let keyTarget: EventTarget | null = null;

/** Call this before any other listener is added to the window, so that it sees events first. */
export function ignoreRepeats(): void {
  addEventListener("mousedown", onMouseDown, { capture: true });
  addEventListener("click", onClick, { capture: true });
  addEventListener("keydown", onKeyDown, { capture: true });
}

/** If a button's click is being handled, that button takes no other until `work` has ended. */
export function holdButtonUntil(work: Promise<unknown>): void {
  if (!lastClick || lastClick.eventPhase === Event.NONE) return;
  const button = closest(lastClick, "button");
  if (!button) return;
  // `disabled` is not used, because it would take the focus from the button.
  button.setAttribute("aria-disabled", "true");
  const release = () => button.removeAttribute("aria-disabled");
  work.then(release, release);
}

function closest({ target }: Event, selector: string): Element | null {
  return target instanceof Element ? target.closest(selector) : null;
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function tookLastClick(element: Element | null): boolean {
  return lastClick?.target instanceof Node && element?.contains(lastClick.target) === true;
}

/** The browser counts clicks by time and place, so this holds whatever is under the pointer now. */
function isRepeatedClick(event: MouseEvent): boolean {
  const control = closest(event, "label") ?? closest(event, TAKES_EVERY_CLICK);
  return event.detail > 1 && !tookLastClick(control);
}

/** The focus stays where the first click put it. A double click on text still selects a word. */
function onMouseDown(event: MouseEvent): void {
  if (!isRepeatedClick(event)) return;
  const dialog = closest(event, "dialog");
  if (closest(event, CONTROLS) || (dialog && !tookLastClick(dialog))) drop(event);
}

function onClick(event: MouseEvent): void {
  if (isRepeatedClick(event) || closest(event, "button[aria-disabled=true]")) drop(event);
  else lastClick = event;
}

function onKeyDown(event: KeyboardEvent): void {
  if (!event.repeat) keyTarget = event.target;
  else if (!mayRepeat(event)) drop(event);
}

/** A held key may move and type, but not act. */
function mayRepeat(event: KeyboardEvent): boolean {
  const command = commandFor(event);
  if (command) return command === "nextTab" || command === "previousTab";
  if (MOVING_KEYS.test(event.key)) return true;
  // A key that opened a form must not go on to type in it.
  if (event.target !== keyTarget || event.key === "Escape") return false;
  if (closest(event, FIND_FIELD)) return true;
  const isMultiline = closest(event, "textarea, [contenteditable=true]") !== null;
  if (event.key === "Enter") return isMultiline && !event.ctrlKey && !event.metaKey;
  return isMultiline || closest(event, "input:not([type=checkbox], [type=radio])") !== null;
}
