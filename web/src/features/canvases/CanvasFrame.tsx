// The frame of a canvas. A script in it can take the focus even while it is hidden.
import { useEffect, useRef, useState } from "react";

// The sandbox allows all but navigating this page. Public canvases export files, lock the pointer
// and link to other sites.
const SANDBOX = [
  "allow-scripts allow-same-origin allow-forms allow-modals allow-popups",
  "allow-popups-to-escape-sandbox allow-downloads allow-pointer-lock",
].join(" ");

interface Props {
  url: string;
  title: string;
  shown: boolean;
}

export function CanvasFrame({ url, title, shown }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  // The frame loads only once it is shown, because many canvases take the focus as they load.
  const [wasShown, setWasShown] = useState(shown);
  if (shown && !wasShown) setWasShown(true);
  useEffect(() => {
    if (!shown && frame.current) return keepKeyboardFrom(frame.current);
  }, [shown]);
  if (!wasShown) return null;
  return (
    <iframe
      ref={frame}
      className="canvas"
      title={title}
      src={url}
      sandbox={SANDBOX}
      allow="clipboard-write; fullscreen; camera"
      referrerPolicy="no-referrer"
    />
  );
}

/** Hands the focus back whenever the frame takes it. Returns a function that stops doing so. */
function keepKeyboardFrom(frame: HTMLIFrameElement): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  let holder = document.activeElement;
  function handBack() {
    if (document.activeElement !== frame) return;
    frame.blur();
    if (holder instanceof HTMLElement && holder !== frame) holder.focus({ preventScroll: true });
  }
  addEventListener("focusin", () => (holder = document.activeElement), { signal });
  // The frame becomes the active element only after this event.
  addEventListener("blur", () => setTimeout(handBack), { signal });
  return () => listening.abort();
}
