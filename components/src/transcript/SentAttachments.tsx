// The files, lines and images that went with a prompt. Their content is read when it is shown.
import { textOfBase64, type Attachment } from "@sidebench/client";
import { linesLabel } from "@sidebench/client/display/attachments";
import { explain } from "@sidebench/client/display/words";
import { FileText, TextQuote } from "lucide-react";
import { useEffect, useState, type ReactNode } from "react";
import { Collapsible } from "../base/Collapsible";
import { FileLink } from "../base/FileLink";
import { useHost } from "../base/host";
import { Picture } from "../base/Picture";
import { Output } from "./Output";

interface Props<Kind = Attachment["kind"]> {
  runId: string;
  attachment: Extract<Attachment, { kind: Kind }>;
}

export function SentAttachments({ runId, all }: { runId: string; all: Attachment[] }) {
  if (all.length === 0) return null;
  return (
    <ul className="attachments" aria-label="Attachments">
      {all.map((attachment, index) => (
        <SentAttachment key={index} runId={runId} attachment={attachment} />
      ))}
    </ul>
  );
}

function SentAttachment({ runId, attachment }: Props) {
  switch (attachment.kind) {
    case "file":
      return (
        <li className="quoted">
          <FileText size={13} /> <FileLink path={attachment.path} />
        </li>
      );
    case "selection":
      return <SentLines runId={runId} attachment={attachment} />;
    case "image":
      return <SentImage runId={runId} attachment={attachment} />;
  }
}

function SentLines({ runId, attachment }: Props<"selection">) {
  const label = linesLabel(attachment);
  const summary = (
    <>
      <TextQuote size={13} /> <code className="clip">{label}</code>
    </>
  );
  return (
    <li className="quoted">
      <Collapsible summary={summary}>
        <FileLink path={attachment.path} line={attachment.start} />
        <Content runId={runId} id={attachment.attachment_id} name={label}>
          {(data) => <Output label={label} text={textOfBase64(data)} />}
        </Content>
      </Collapsible>
    </li>
  );
}

function SentImage({ runId, attachment: { attachment_id, name, media_type } }: Props<"image">) {
  const [isLarge, setLarge] = useState(false);
  return (
    <li className="thumbnail">
      <Content runId={runId} id={attachment_id} name={name}>
        {(data) => (
          <button aria-expanded={isLarge} onClick={() => setLarge(!isLarge)}>
            <Picture name={name} mediaType={media_type} data={data} />
          </button>
        )}
      </Content>
    </li>
  );
}

interface ContentProps {
  runId: string;
  id: string;
  name: string;
  children: (data: string) => ReactNode;
}

function Content({ runId, id, name, children }: ContentProps) {
  const { readAttachment } = useHost();
  const [read, setRead] = useState<{ data: string } | { failure: string }>();
  useEffect(() => {
    readAttachment(runId, id).then(
      (data) => setRead(data === null ? { failure: `${name} is no longer kept.` } : { data }),
      (error: unknown) => setRead({ failure: `${name}: ${explain(error)}` }),
    );
  }, [readAttachment, runId, id, name]);
  if (!read) return null;
  return "data" in read ? children(read.data) : <p className="muted">{read.failure}</p>;
}
