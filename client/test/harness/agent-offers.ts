// What a scripted agent can declare and ask, in ACP's forms, and a picture to show it.
import { crc32, deflateSync } from "node:zlib";

export const COMMANDS = [
  { name: "compact", description: "Sum up the conversation to free its context" },
  { name: "review", description: "Review the uncommitted changes", input: { hint: "[focus]" } },
  { name: "security-review", description: "Look for vulnerabilities" },
];

const OPTIONS = [
  { id: "mode", name: "Mode", category: "mode", values: ["Code", "Plan"] },
  { id: "llm", name: "Model", category: "model", values: ["Small", "Large"] },
  { id: "think", name: "Effort", category: "thought_level", values: ["Low", "High"] },
];

/** An option that is not among `chosen` has its first value. */
export function configOptions(chosen: Record<string, string>) {
  return OPTIONS.map(({ values, ...option }) => ({
    ...option,
    type: "select",
    currentValue: chosen[option.id] ?? values[0]?.toLowerCase(),
    options: values.map((name) => ({ value: name.toLowerCase(), name })),
  }));
}

/** A question's schema with a field of each kind. */
export const DATABASE_FORM = {
  type: "object",
  required: ["db"],
  properties: {
    db: {
      type: "string",
      title: "Database",
      oneOf: [
        { const: "pg", title: "Postgres", description: "Needs a server" },
        { const: "lite", title: "SQLite", description: "One <b>file</b>" },
      ],
    },
    extras: { type: "array", title: "Extras", items: { enum: ["tls", "backup"] } },
    seed: { type: "boolean", title: "Add sample rows", default: true },
    pool: { type: "integer", title: "Pool size", minimum: 1 },
    notes: { type: "string", title: "Notes" },
    key: { type: "string", title: "Password", _meta: { codex: { isSecret: true } } },
  },
};

function chunk(type: string, data: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  framed.writeUInt32BE(data.length);
  framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4);
  return framed;
}

/** A gradient. Each `blue` gives another file. */
export function png(blue: number): Buffer {
  const width = 240;
  const height = 150;
  const rows: number[] = [];
  for (let y = 0; y < height; y++) {
    rows.push(0);
    for (let x = 0; x < width; x++) rows.push(x, y, blue);
  }
  return Buffer.concat([
    Buffer.from("\x89PNG\r\n\x1a\n", "latin1"),
    chunk("IHDR", Buffer.from([0, 0, 0, width, 0, 0, 0, height, 8, 2, 0, 0, 0])),
    chunk("IDAT", deflateSync(Buffer.from(rows))),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}
