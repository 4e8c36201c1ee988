// A dialog whose form needs the companion's status and policy. If either fails to load, it shows
// the error.
import type { CompanionPolicy, CompanionStatus } from "@sidebench/client";
import type { ComponentType } from "react";
import { useCompanionStatus, usePolicy } from "../../shared/daemon/use-companion";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { DialogButtons } from "../../shared/ui/Form";
import { Modal } from "../../shared/ui/Modal";
import { PolicyError } from "./PolicyError";

export interface FormProps {
  title: string;
  status: CompanionStatus;
  policy: CompanionPolicy;
  close: () => void;
}

type Props = Pick<FormProps, "title" | "close"> & { Content: ComponentType<FormProps> };

export function CompanionDialog({ title, close, Content }: Props) {
  const { data: status, error } = useCompanionStatus();
  const { policy, isKnown } = usePolicy();
  // The dialog waits for its data, because it focuses the first field as it opens.
  if (!isKnown || !(status ?? error)) return null;
  return (
    <Modal className="dialog launch companion" aria-label={title} onDismiss={close} keepOnClickAway>
      {status && policy ? (
        <Content title={title} status={status} policy={policy} close={close} />
      ) : (
        <div>
          <h2>{title}</h2>
          {error ? <ErrorMessage error={error} /> : <PolicyError />}
          <DialogButtons onCancel={close}>{null}</DialogButtons>
        </div>
      )}
    </Modal>
  );
}
