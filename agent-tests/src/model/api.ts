// What the scripted model needs to know of a vendor's API.

export interface ToolCall {
  name: string;
  /** A string is the input of a free-form tool. */
  input: Record<string, unknown> | string;
  /** Only the responses API groups tools. */
  namespace?: string;
}

/** The model either says something or calls a tool. */
export type Reply = string | ToolCall;

export type HttpBody = { json: object } | { events: ServerEvent[] };

export interface ServerEvent {
  name?: string;
  data: object | string;
}

/** One request to the model. */
export interface Question {
  /** False for side requests, such as for titles, summaries and reviews, which offer no tools. */
  offersTools: boolean;
  /** What each tool call of the conversation gave, oldest first. */
  toolResults: unknown[];
  encode(reply: Reply, id: string): HttpBody;
}

export interface Api {
  route: RegExp;
  /** `body` is trusted to have the API's shape. */
  parse(body: unknown, path: string): Question;
}

/** An event that is named after its `type`. */
export function typedEvent(type: string, fields: object = {}): ServerEvent {
  return { name: type, data: { type, ...fields } };
}
