// An agent's request to go ahead, with what it would do. It never takes the focus by itself.
import { hasCode, type PermissionRequest, type RequestOf, type Run } from "@sidebench/client";
import { answersOf } from "@sidebench/client/display/permission";
import { authorOfRun } from "@sidebench/client/display/runs";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { EndangeredWork, isModKey, RequestDetails } from "@sidebench/components";
import { useMutation } from "@tanstack/react-query";
import { Hand } from "lucide-react";
import type { KeyboardEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { authorStyle } from "../../shared/authors/authors";
import { useReadyAfterDelay } from "../../shared/lib/hooks";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { toast } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { RequestKeys } from "./RequestKeys";

type Answer = Pick<RequestOf<"runs::answer">, "allow" | "option_id">;

interface Props {
  run: Run;
  /**
   * The parent keys this component by the request's id, so that each request gets its own click
   * delay.
   */
  request: PermissionRequest;
  onAnswer?: () => void;
}

export function PermissionPrompt({ run, request, onAnswer }: Props) {
  const { client } = useWorkspace().api;
  const { request_id, title } = request;
  const delayIsOver = useReadyAfterDelay();

  const answering = useMutation({
    mutationFn: (answer: Answer) =>
      client.call("runs::answer", { run_id: run.id, request_id, ...answer }),
    onError: (error) => {
      if (hasCode(error, "stale")) toast("That request was already answered or withdrawn.");
    },
  });
  const ready = delayIsOver && !answering.isPending && !answering.isSuccess;
  const { isRisky, canAllow, others } = answersOf(request);
  // A key that is pressed out of habit must not give away others' work.
  const keyAllows = canAllow && !isRisky;

  function give(answer: Answer) {
    if (!ready) return;
    answering.mutate(answer);
    onAnswer?.();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isModKey(event, "Enter") && keyAllows) give({ allow: true });
    else if (isModKey(event, "Backspace")) give({ allow: false });
    else return;
    event.preventDefault();
  }

  const button = (label: string, answer: Answer, className = "button") => (
    <button
      key={answer.option_id}
      className={className}
      disabled={!ready}
      onClick={() => give(answer)}
    >
      {label}
    </button>
  );

  return (
    <section className="permission" aria-label="Permission" tabIndex={0} onKeyDown={onKeyDown}>
      <header role="alert">
        <Hand size={14} className="warning-text" />
        <p>
          <AuthorName author={authorOfRun(run)} /> asks: <strong>{escapeInvisible(title)}</strong>
        </p>
      </header>
      <RequestDetails request={request} />
      <EndangeredWork request={request} authorStyle={authorStyle} />
      <ErrorMessage error={answering.error} />
      <div className="buttons">
        {canAllow && !isRisky && button("Allow", { allow: true }, "button primary")}
        {button("Deny", { allow: false }, isRisky ? "button primary" : "button")}
        {canAllow && isRisky && button("Allow anyway", { allow: true }, "button danger")}
        {others.map(({ id, name }) =>
          button(escapeInvisible(name), { option_id: id }, "button own"),
        )}
        <RequestKeys keys={{ ...(keyAllows && { Enter: "allow" }), Backspace: "deny" }} />
      </div>
    </section>
  );
}
