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
  /** The whole request as JSON, which is all that a real model would know. */
  body: string;
  /** The newest tool result, as JSON. */
  toolResult: string;
  reply(reply: Reply): void;
}

export class ScriptedModel {
  url = "";
  held: HeldRequest | undefined;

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

  private receive(request: IncomingMessage, body: string, response: ServerResponse): void {
    const path = new URL(request.url ?? "", this.url).pathname;
    const question = APIS.find(({ route }) => route.test(path))?.parse(JSON.parse(body), path);
    if (!question) response.writeHead(404).end();
    else if (question.offersTools) this.hold(question, body, response);
    // `{}` is a valid answer both to a request for a title and to one for JSON.
    else send(response, question.encode("{}", newId()));
  }

  private hold(question: Question, body: string, response: ServerResponse): void {
    const release = () => {
      if (this.held === held) this.held = undefined;
    };
    const held: HeldRequest = {
      body,
      toolResult: JSON.stringify(question.toolResults.at(-1) ?? null),
      reply(reply) {
        release();
        send(response, question.encode(reply, newId()));
      },
    };
    this.held = held;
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
