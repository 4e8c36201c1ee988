// The frame of an embedded editor. It is navigated and never swapped, because only a navigation
// lets VS Code ask about text that it has not saved yet.
import { useEffect, useRef, useState } from "react";

/** All but `allow-top-navigation`: what runs on another machine must not replace this page. */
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
  /** Each new object is a request to go there, which the person may turn down. */
  navigation: { url: string };
  onLoad: () => void;
}

export function EditorFrame({ navigation, onLoad }: Props) {
  const frame = useRef<HTMLIFrameElement>(null);
  const [first] = useState(navigation);
  useEffect(() => {
    // A new `src` would add to the browser's history.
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
