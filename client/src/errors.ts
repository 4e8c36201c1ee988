// The one error type that a call can fail with.

/** An error from the daemon. Its code is `unreachable` when no answer came. */
export class DaemonError extends Error {
  override readonly name = "DaemonError";

  constructor(
    readonly code: string,
    message: string,
    readonly hint?: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  static unreachable(cause: unknown): DaemonError {
    const hint = "Start it with `sidebench open`.";
    return new DaemonError("unreachable", "The daemon did not answer.", hint, { cause });
  }

  /** Reads an error body. A proxy in between may have answered with anything. */
  static async from(response: Response): Promise<DaemonError> {
    const error = field(await response.json().catch(() => null), "error");
    const text = (name: string) => {
      const value = field(error, name);
      return typeof value === "string" ? value : undefined;
    };
    return new DaemonError(
      text("code") ?? "bad_response",
      text("message") ?? `The answer was HTTP ${response.status}.`,
      text("hint"),
    );
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is DaemonError {
  return error instanceof DaemonError && codes.includes(error.code);
}

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}
