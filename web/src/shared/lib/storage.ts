// Wraps browser storage so that it never throws, even when it is full, blocked or holds bad JSON.

class JsonStorage {
  constructor(private readonly area: () => Storage) {}

  read(key: string): unknown {
    try {
      return JSON.parse(this.area().getItem(`sidebench:${key}`) ?? "null");
    } catch {
      return null;
    }
  }

  readText(key: string): string | null {
    const value = this.read(key);
    return typeof value === "string" ? value : null;
  }

  /** Returns whether the value was stored. Null removes the key. */
  write(key: string, value: unknown): boolean {
    try {
      if (value === null) this.area().removeItem(`sidebench:${key}`);
      else this.area().setItem(`sidebench:${key}`, JSON.stringify(value));
      return true;
    } catch {
      return false;
    }
  }

  /** Calls `changed` with each key that another browser tab writes. */
  watch(changed: (key: string) => void): void {
    addEventListener("storage", ({ key }) => {
      if (key?.startsWith("sidebench:")) changed(key.slice("sidebench:".length));
    });
  }

  keys(prefix: string): string[] {
    try {
      return Object.keys(this.area())
        .filter((key) => key.startsWith(`sidebench:${prefix}`))
        .map((key) => key.slice("sidebench:".length));
    } catch {
      return [];
    }
  }
}

/** Shared by all browser tabs, and kept when the browser closes. */
export const browserStorage = new JsonStorage(() => localStorage);
/** Private to this browser tab, and kept across its reloads. */
export const windowStorage = new JsonStorage(() => sessionStorage);
