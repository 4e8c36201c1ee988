// A scripted model on loopback. It holds each request until the test replies, so a test acts at an
// exact point of the conversation and never races the agent.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { anthropic } from "./anthropic";
import type { HttpBody, Question, Reply } from "./api";
import { chat } from "./chat";
import { gemini } from "./gemini";
import { responses } from "./responses";

const APIS = [anthropic, chat, gemini, responses];

/** A request that the agent is waiting on. */
export interface HeldRequest {
  path: string;
  /** The whole request as JSON, which is all that a real model would know. */
  body: string;
  /** The newest tool result, as JSON. */
  toolResult: string;
  /** True before the conversation's first tool call. */
  isOpening: boolean;
  /** False once it is answered, or the agent has abandoned it. */
  isPending: boolean;
  reply(reply: Reply): void;
  /** Answers with an error that is not worth many retries. */
  fail(): void;
}

export class ScriptedModel {
  url = "";
  private readonly untaken = new Set<HeldRequest>();

  /** Starts a model, which stops when the current test ends. */
  static async start(): Promise<ScriptedModel> {
    const model = new ScriptedModel();
    const server = createServer((request, response) => {
      text(request).then(
        (body) => model.receive(request, body, response),
        () => response.destroy(), // Agents abandon requests.
      );
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close().closeAllConnections());
    model.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    return model;
  }

  /** Hands out each request once, so that a conversation can wait while another goes on. */
  take(isWanted: (request: HeldRequest) => boolean = () => true): HeldRequest | undefined {
    const request = [...this.untaken].find(isWanted);
    if (request) this.untaken.delete(request);
    return request;
  }

  private receive(request: IncomingMessage, body: string, response: ServerResponse): void {
    const path = new URL(request.url ?? "", this.url).pathname;
    const question = APIS.find(({ route }) => route.test(path))?.parse(JSON.parse(body), path);
    if (!question) response.writeHead(404).end();
    else if (question.offersTools) this.hold(question, path, body, response);
    // `{}` is a valid answer both to a request for a title and to one for JSON.
    else send(response, question.encode("{}", newId()));
  }

  private hold(question: Question, path: string, body: string, response: ServerResponse): void {
    const release = () => {
      held.isPending = false;
      this.untaken.delete(held);
    };
    const held: HeldRequest = {
      path,
      body,
      toolResult: JSON.stringify(question.toolResults.at(-1) ?? null),
      isOpening: question.toolResults.length === 0,
      isPending: true,
      fail() {
        release();
        const error = { type: "invalid_request_error", message: "The model fails." };
        response.writeHead(400, { "content-type": "application/json" });
        response.end(JSON.stringify({ type: "error", error }));
      },
      reply(reply) {
        release();
        send(response, question.encode(reply, newId()));
      },
    };
    this.untaken.add(held);
    response.on("close", release);
  }
}

function newId(): string {
  return randomUUID().slice(0, 8);
}

function send(response: ServerResponse, body: HttpBody): void {
  if ("json" in body) {
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(body.json));
    return;
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const { name, data } of body.events) {
    if (name) response.write(`event: ${name}\n`);
    response.write(`data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`);
  }
  response.end();
}
