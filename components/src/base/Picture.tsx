// Shows an image whose bytes are at hand, so that nothing is loaded from anywhere.
import type { DraftImage } from "@sidebench/client";
import { memo } from "react";

export const Picture = memo(function Picture({ name, mediaType, data }: DraftImage) {
  return <img alt={name} title={name} src={`data:${mediaType};base64,${data}`} />;
});
