// The frame of an embedded editor. It is navigated, never remounted, because only a navigation lets
// VS Code ask about unsaved text.
import { useEffect, useRef, useState } from "react";

/**
 * The sandbox allows all but `allow-top-navigation`, so that a remote editor cannot replace this
 * page.
 */
const SANDBOX = [
  "allow-downloads",
  "allow-forms",
  "allow-modals",
  "allow-pointer-lock",
  "allow-popups",
  "allow-popups-to-escape-sandbox",
  "allow-same-origin",
  "allow-scripts",
].join(" ");

interface Props {
  /** Each new object navigates the frame. The user may cancel that in the browser's prompt. */
  navigation: { url: string };
  onLoad: () => void;
}

export function EditorFrame({ navigation, onLoad }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  const [first] = useState(navigation);
  useEffect(() => {
    // `location.replace` is used, because a new `src` would add to the browser's history.
    if (navigation !== first) frame.current?.contentWindow?.location.replace(navigation.url);
  }, [navigation, first]);
  return (
    <iframe
      ref={frame}
      title="Embedded VS Code"
      src={first.url}
      sandbox={SANDBOX}
      allow="clipboard-read; clipboard-write"
      referrerPolicy="no-referrer"
      onLoad={onLoad}
    />
  );
}
