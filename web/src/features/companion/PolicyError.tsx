// Says why the policy cannot be shown, and offers a reset if it is unreadable.
import { hasCode } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { usePolicy } from "../../shared/daemon/use-companion";
import { Banner } from "../../shared/ui/Banner";
import { ErrorMessage } from "../../shared/ui/ErrorMessage";
import { reportFailure } from "../../shared/ui/Toasts";
import { resetPolicy } from "./consent";

export function PolicyError() {
  const { error, isConfined } = usePolicy();
  if (isConfined) {
    return (
      <p className="muted" role="note">
        This browser is signed in to one workspace only, and recording concerns them all. The
        daemon’s owner manages it, with <code>sidebench companion</code>.
      </p>
    );
  }
  if (!hasCode(error, "unavailable")) return <ErrorMessage error={error} />;
  return (
    <Banner tone="error" actions={{ "Reset the policy…": () => reportFailure(resetPolicy()) }}>
      {sentence(error.message)}
    </Banner>
  );
}
