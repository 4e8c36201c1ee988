// A pop-up menu at a point on the screen.
import type { KeyboardEvent } from "react";
import { create } from "zustand";
import { Modal } from "./Modal";
import { reporting } from "./Toasts";

export interface MenuItem {
  label: string;
  keys?: string;
  run: () => unknown;
}

interface Menu {
  x: number;
  y: number;
  items: MenuItem[];
}

const [WIDTH, ITEM_HEIGHT, MARGIN] = [220, 26, 16];
const useMenu = create(() => ({ menu: null as Menu | null }));
const close = () => useMenu.setState({ menu: null });

export function openMenu(menu: Menu): void {
  useMenu.setState({ menu });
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
  const left = Math.min(menu.x, innerWidth - WIDTH - MARGIN);
  const top = Math.min(menu.y, innerHeight - menu.items.length * ITEM_HEIGHT - MARGIN);
  return (
    <Modal className="menu" style={{ left, top, width: WIDTH }} onDismiss={close}>
      <div role="menu" onKeyDown={moveFocus}>
        {menu.items.map(({ label, keys, run }, index) => (
          <button
            key={index}
            role="menuitem"
            onClick={() => {
              close();
              reporting(run());
            }}
          >
            <span className="clip">{label}</span> <span className="muted">{keys}</span>
          </button>
        ))}
      </div>
    </Modal>
  );
}
