// A pop-up menu at a point on the screen.
import { Fragment, type KeyboardEvent, type MouseEvent } from "react";
import { create } from "zustand";
import { Modal } from "./Modal";
import { reportFailure } from "./Toasts";

export interface MenuItem {
  label: string;
  keys?: string;
  /** Draws a line above the item. */
  separatorAbove?: boolean;
  run: () => unknown;
}

export interface Point {
  x: number;
  y: number;
}

/** Without a point, the menu opens where the palette does. */
interface Menu extends Partial<Point> {
  items: MenuItem[];
  title?: string;
  /** Text under the items. */
  note?: string;
  width?: number;
}

const WIDTH = 220;
const ITEM_HEIGHT = 26;
const MARGIN = 16;
const PALETTE_TOP = 56;
const useMenu = create(() => ({ menu: null as Menu | null }));

function close(): void {
  useMenu.setState({ menu: null });
}

export function openMenu(menu: Menu): void {
  useMenu.setState({ menu });
}

/** Where the menu of a button opens. */
export function pointBelow({ currentTarget }: MouseEvent): Point {
  const { left, bottom } = currentTarget.getBoundingClientRect();
  return { x: left, y: bottom + 2 };
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const items = [...event.currentTarget.querySelectorAll("button")];
  const at = items.findIndex((item) => item === document.activeElement);
  items.at((at + step) % items.length)?.focus();
}

export function Menus() {
  const { menu } = useMenu();
  if (!menu) return null;
  const { items, title, note, width = WIDTH } = menu;
  const rows = items.length + (title ? 1.5 : 0) + (note ? 2.5 : 0);
  const left = Math.min(menu.x ?? (innerWidth - width) / 2, innerWidth - width - MARGIN);
  const top = Math.min(menu.y ?? PALETTE_TOP, innerHeight - rows * ITEM_HEIGHT - MARGIN);
  return (
    <Modal className="menu" style={{ left, top, width }} onDismiss={close}>
      <div role="menu" aria-label={title} onKeyDown={moveFocus}>
        {title && <p aria-hidden>{title}</p>}
        {items.map(({ label, keys, separatorAbove, run }, index) => (
          <Fragment key={index}>
            {separatorAbove && <hr />}
            <button
              role="menuitem"
              onClick={() => {
                close();
                reportFailure(run());
              }}
            >
              <span className="clip">{label}</span> <span className="muted">{keys}</span>
            </button>
          </Fragment>
        ))}
        {note && <p role="note">{note}</p>}
      </div>
    </Modal>
  );
}
