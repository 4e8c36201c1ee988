// One event stream for all browser tabs, because a browser allows six connections per host. The tab
// that holds a Web Lock reads the stream and relays it. When that tab closes, another takes over.
import { EventStream, type Client, type DaemonEvent, type StreamState } from "@sidebench/client";

type Relay =
  | { kind: "event"; event: DaemonEvent; cursor: number | undefined }
  | { kind: "state"; state: StreamState; cursor: number | undefined };
/**
 * Asks the tab that reads the stream to send its state, and to reconnect now if it is disconnected.
 */
type Nudge = { kind: "nudge" };

const NAME = "sidebench:events";

export interface StreamListener {
  onEvent: (event: DaemonEvent) => void;
  onState: (state: StreamState) => void;
}

/** Starts following events. Returns a function that asks for a reconnection now. */
export function followEvents(client: Client, listener: StreamListener): () => void {
  const channel = new BroadcastChannel(NAME);
  let cursor: number | undefined;
  let stream: EventStream | undefined;

  function receive(message: Relay) {
    cursor = message.cursor ?? cursor;
    if (message.kind === "event") listener.onEvent(message.event);
    else listener.onState(message.state);
  }

  function relay(message: Relay) {
    channel.postMessage(message);
    receive(message);
  }

  function nudge() {
    if (stream) stream.retryNow();
    else channel.postMessage({ kind: "nudge" } satisfies Nudge);
  }

  channel.onmessage = ({ data }: MessageEvent<Relay | Nudge>) => {
    if (data.kind !== "nudge") {
      if (!stream) receive(data);
    } else if (stream) {
      relay({ kind: "state", state: stream.state, cursor: stream.cursor });
      stream.retryNow();
    }
  };

  void navigator.locks.request(NAME, () => {
    stream = new EventStream(client, {
      after: cursor,
      onEvent: (event) => relay({ kind: "event", event, cursor: stream?.cursor }),
      onState: (state) => relay({ kind: "state", state, cursor: stream?.cursor }),
    });
    return new Promise<never>(() => {});
  });

  nudge();
  return nudge;
}
