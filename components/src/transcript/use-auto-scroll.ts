// Keeps a transcript at its end until the user scrolls away, and renders only a part of a long one.
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { pageAfter, pageBefore, type Entry } from "./entries";

const NEAR_PX = 24;

function distanceToEnd(box: HTMLElement): number {
  return box.scrollHeight - box.scrollTop - box.clientHeight;
}

export function useAutoScroll(entries: Entry[]) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  /** The scroll distance from the end, to restore after earlier entries are added above. */
  const distanceToKeep = useRef<number>(null);
  /**
   * Set while auto-scrolling is paused. At most one page of the entries after `seen` is rendered.
   */
  const [held, setHeld] = useState<{ start: number; seen: number } | null>(null);
  const start = held?.start ?? pageBefore(entries, entries.length);
  const end = held ? pageAfter(entries, held.seen) : entries.length;
  const hold = () => setHeld(held ?? { start, seen: end });

  function followIfAtEnd(box: HTMLElement) {
    if (end === entries.length && distanceToEnd(box) <= NEAR_PX) setHeld(null);
  }

  const onResize = useEffectEvent((box: HTMLElement) => {
    if (held) followIfAtEnd(box);
    else box.scrollTop = box.scrollHeight;
  });
  useEffect(() => {
    const box = scroller.current;
    if (!box) return;
    const observer = new ResizeObserver(() => onResize(box));
    for (const element of [box, ...box.children]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box) return;
    if (!held) {
      box.scrollTop = box.scrollHeight;
    } else if (distanceToKeep.current !== null) {
      box.scrollTop += distanceToEnd(box) - distanceToKeep.current;
    }
    distanceToKeep.current = null;
    lastTop.current = box.scrollTop;
  }, [entries, held]);

  return {
    scroller,
    start,
    end,
    following: held === null,
    hold,
    follow: () => setHeld(null),
    showLater: () => setHeld({ start, seen: end }),
    showEarlier: () => {
      distanceToKeep.current = scroller.current && distanceToEnd(scroller.current);
      setHeld({ start: pageBefore(entries, start), seen: held?.seen ?? end });
    },
    onScroll: () => {
      const box = scroller.current;
      if (!box) return;
      // New entries also increase the distance to the end, so only scrolling up pauses
      // auto-scrolling.
      if (box.scrollTop >= lastTop.current) followIfAtEnd(box);
      else if (distanceToEnd(box) > 1) hold();
      lastTop.current = box.scrollTop;
    },
  };
}
