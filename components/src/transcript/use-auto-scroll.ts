// Keeps a transcript at its end until the person scrolls away, and renders only a part of a long one.
import { useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from "react";
import { pageAfter, pageBefore, type Entry } from "./entries";

const NEAR_PX = 24;

function distanceToEnd(box: HTMLElement): number {
  return box.scrollHeight - box.scrollTop - box.clientHeight;
}

export function useAutoScroll(entries: Entry[]) {
  const scroller = useRef<HTMLDivElement>(null);
  const lastTop = useRef(0);
  /** The distance to the end that the reader must keep when earlier entries appear. */
  const distanceToKeep = useRef<number>(null);
  /** Set while the person reads: what arrives after `seen` adds one page at most. */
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
      // Growth also moves the end away, so only a move upwards counts as leaving it.
      if (box.scrollTop >= lastTop.current) followIfAtEnd(box);
      else if (distanceToEnd(box) > 1) hold();
      lastTop.current = box.scrollTop;
    },
  };
}
