// The input that a canvas is opened with: whether it takes any, and reading what was typed.
import type { CanvasDeclaration } from "@sidebench/client";

export type Input = Record<string, unknown>;

export interface Field {
  name: string;
  type: string;
  required: boolean;
  description: string;
}

function isObject(value: unknown): value is Input {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether a canvas takes input. Many declare a schema only to say that they take none. */
export function takesInput({ inputSchema: schema }: CanvasDeclaration): boolean {
  if (!isObject(schema)) return false;
  return (
    fieldsOf(schema).length > 0 ||
    !(schema.additionalProperties === false || declaresNoFields(schema))
  );
}

function declaresNoFields(schema: Input): boolean {
  const saysNothing = (key: string) => key === "type" || key === "properties";
  return (
    schema.type === "object" && "properties" in schema && Object.keys(schema).every(saysNothing)
  );
}

/** The top-level properties of a schema, which is whatever JSON the extension gave. */
export function fieldsOf(schema: unknown): Field[] {
  if (!isObject(schema) || !isObject(schema.properties)) return [];
  const required: unknown[] = Array.isArray(schema.required) ? schema.required : [];
  return Object.entries(schema.properties).map(([name, property]) => {
    const { type, description, enum: values } = isObject(property) ? property : ({} as Input);
    const types = Array.isArray(values)
      ? values.map((value) => JSON.stringify(value))
      : [type].flat();
    return {
      name,
      type: types.filter((each) => typeof each === "string").join(" | "),
      required: required.includes(name),
      description: typeof description === "string" ? description : "",
    };
  });
}

/**
 * Parses typed JSON. Blank text means no input, which the daemon does not check against the schema.
 */
export function parseInput(text: string): Input | undefined {
  if (text.trim() === "") return undefined;
  try {
    return JSON.parse(text) as Input;
  } catch (cause) {
    throw new Error(`That is not JSON: ${(cause as SyntaxError).message}`, { cause });
  }
}
