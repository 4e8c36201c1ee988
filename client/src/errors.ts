// The one error type that a call can fail with.

/** An error from the daemon. Its code is `unreachable` when no answer came. */
export class DaemonError extends Error {
  override readonly name = "DaemonError";

  constructor(
    readonly code: string,
    message: string,
    /** What a person can do about it. */
    readonly advice?: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  static unreachable(cause: unknown): DaemonError {
    const advice = "Start it with `sidebench open`.";
    return new DaemonError("unreachable", "The daemon did not answer.", advice, { cause });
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
      adviceOf({ hint: text("hint"), advice: text("advice") }),
    );
  }
}

/** What the daemon says about a failure, in an error or in a record's `problem`. */
export interface Problem {
  message: string;
  /** It may be written for a program, so only `adviceOf` reads it. */
  hint?: string;
  advice?: string | null;
}

/** What to tell a person to do. An empty `advice` means that there is nothing to tell. */
export function adviceOf({ hint, advice }: Omit<Problem, "message">): string | undefined {
  return (advice ?? hint) || undefined;
}

export function hasCode(error: unknown, ...codes: string[]): error is DaemonError {
  return error instanceof DaemonError && codes.includes(error.code);
}

function field(value: unknown, name: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, name) : undefined;
}
