// Finds, with the type checker, every way in which the companion half could read more than it may.
import { readdirSync } from "node:fs";
import { join, relative } from "node:path";
import ts from "typescript";

export const SOURCES = join(import.meta.dirname, "../src");

export interface Rules {
  /** The members of `vscode` that may be used, such as `TextDocument.uri`. */
  members: string[];
  /** The packages that may be imported. */
  packages: string[];
  /** Types of `vscode` that lead to no content, and so may go anywhere. */
  harmlessTypes: string[];
}

/** Each of these loads or runs code that the checker cannot see. */
const LOOPHOLES = ["require", "module", "process", "globalThis", "global", "eval", "Function"];
const SCALAR = ts.TypeFlags.Never | ts.TypeFlags.Undefined | ts.TypeFlags.Null;

/** Checks src/companion and all that it imports. `added` holds further sources, by path in src. */
export function checkCompanion(rules: Rules, added: Record<string, string> = {}) {
  const program = compile(added);
  const checker = program.getTypeChecker();
  const violations = new Map<string, string[]>();
  const usedMembers = new Set<string>();

  const isOurs = (file: ts.SourceFile) => file.fileName.startsWith(SOURCES);
  const declaredIn = (symbol: ts.Symbol | undefined, where: (file: ts.SourceFile) => boolean) =>
    symbol?.declarations?.some((declaration) => where(declaration.getSourceFile())) ?? false;
  const isVscodes = (symbol: ts.Symbol | undefined): symbol is ts.Symbol =>
    declaredIn(symbol, (file) => file.fileName.includes("/@types/vscode/"));
  const nameOf = (symbol: ts.Symbol) =>
    checker.getFullyQualifiedName(symbol).replace(/^"vscode"\./, "");

  /** The objects of `vscode` that a value of this type is, or holds. */
  function carried(type: ts.Type, seen = new Set<ts.Type>()): string[] {
    if (seen.has(type) || type.flags & SCALAR) return [];
    seen.add(type);
    const within = (types: readonly ts.Type[]) => types.flatMap((inner) => carried(inner, seen));
    if (type.isUnionOrIntersection()) return within(type.types);
    if (type.isTypeParameter()) return within([checker.getBaseConstraintOfType(type) ?? type]);
    if (!(type.flags & ts.TypeFlags.Object)) return [];
    const name = isVscodes(type.symbol) ? nameOf(type.symbol) : undefined;
    if (name) return rules.harmlessTypes.includes(name) ? [] : [name];
    const fields = declaredIn(type.symbol, isOurs) ? type.getProperties() : [];
    return within([
      ...checker.getTypeArguments(type as ts.TypeReference),
      ...fields.map((field) => checker.getTypeOfSymbol(field)),
      ...type.getCallSignatures().map((signature) => signature.getReturnType()),
    ]);
  }

  /** The member that an identifier names, through any alias or destructuring. */
  function memberNamedBy(node: ts.Node): ts.Symbol | undefined {
    const { parent } = node;
    if (ts.isBindingElement(parent) && (parent.propertyName ?? parent.name) === node) {
      return checker.getTypeAtLocation(parent.parent).getProperty(node.getText().replace(/"/g, ""));
    }
    const symbol = checker.getSymbolAtLocation(node);
    return symbol && symbol.flags & ts.SymbolFlags.Alias
      ? checker.getAliasedSymbol(symbol)
      : symbol;
  }

  /** The type under which an expression's value is known next, if that differs from its own. */
  function destination(node: ts.Expression): ts.Type | undefined {
    const { parent } = node;
    if ((ts.isCallExpression(parent) || ts.isNewExpression(parent)) && parent.expression !== node) {
      // The parameter as declared: a generic one would otherwise adopt the argument's type.
      const parameters = checker.getResolvedSignature(parent)?.declaration?.parameters;
      const parameter = parameters?.[parent.arguments!.indexOf(node)] ?? parameters?.at(-1);
      return parameter ? checker.getTypeAtLocation(parameter) : checker.getAnyType();
    }
    const opensIt =
      ts.isSpreadAssignment(parent) ||
      ts.isForInStatement(parent) ||
      ts.isTemplateSpan(parent) ||
      ts.isThrowStatement(parent) ||
      (ts.isElementAccessExpression(parent) && !ts.isNumericLiteral(parent.argumentExpression));
    if (opensIt) return checker.getUnknownType();
    const isDestructured =
      ts.isVariableDeclaration(parent) && !ts.isIdentifier(parent.name) && !parent.type;
    const isTested = ts.isBinaryExpression(parent) && parent.left === node && isAnd(parent);
    return isDestructured || isTested ? undefined : checker.getContextualType(node);
  }

  /**
   * Finds a `vscode` object that loses its type, which would hide its members from the allowed
   * list.
   */
  function* escapes(from: ts.Type, to: ts.Type | undefined) {
    const kept = to ? carried(to) : carried(from);
    for (const name of carried(from)) if (!kept.includes(name)) yield `loses the type ${name}`;
  }

  function* faults(node: ts.Node): Generator<string> {
    const specifier = importedBy(node);
    if (specifier && !specifier.startsWith(".") && !rules.packages.includes(specifier)) {
      yield `imports ${specifier}`;
    }
    if (node.kind === ts.SyntaxKind.ImportKeyword) yield "imports at run time";
    if (ts.isAssertionExpression(node) || ts.isTypePredicateNode(node)) yield "asserts a type";
    if (node.kind === ts.SyntaxKind.AnyKeyword) yield "uses any";
    if (ts.isIdentifier(node) && LOOPHOLES.includes(node.text)) yield `uses ${node.text}`;

    if (ts.isIdentifier(node) || ts.isStringLiteralLike(node)) {
      const named = isInType(node) ? undefined : memberNamedBy(node);
      // A member of a union type stands for one in each of its parts.
      for (const member of named ? checker.getRootSymbols(named) : []) {
        if (!isVscodes(member) || member.flags & ts.SymbolFlags.ValueModule) continue;
        usedMembers.add(nameOf(member));
        if (!rules.members.includes(nameOf(member))) yield `uses ${nameOf(member)}`;
      }
    }
    if (ts.isBindingElement(node) && (node.dotDotDotToken || isComputed(node.propertyName))) {
      yield* escapes(checker.getTypeAtLocation(node.parent), checker.getUnknownType());
    }
    if (isValue(node)) {
      const type = checker.getTypeAtLocation(node);
      yield* escapes(type, destination(node));
      // A listener can also lose the type, by declaring its parameter as something wider.
      const [listener] = type.getCallSignatures();
      const [expected] = checker.getContextualType(node)?.getCallSignatures() ?? [];
      for (const [index, parameter] of listener?.parameters.entries() ?? []) {
        const given = expected?.parameters[index];
        if (given) {
          yield* escapes(checker.getTypeOfSymbol(given), checker.getTypeOfSymbol(parameter));
        }
      }
    }
  }

  for (const file of program.getSourceFiles().filter(isOurs)) {
    const errors = program.getSemanticDiagnostics(file);
    const found = errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, ""));
    if (/@ts-(ignore|expect-error|nocheck)/.test(file.text)) found.push("silences the checker");
    (function visit(node: ts.Node) {
      found.push(...faults(node));
      ts.forEachChild(node, visit);
    })(file);
    violations.set(relative(SOURCES, file.fileName), [...new Set(found)]);
  }
  return { violations, usedMembers };
}

function compile(added: Record<string, string>): ts.Program {
  const { config } = ts.readConfigFile(join(SOURCES, "../tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, join(SOURCES, ".."));
  const addedText = (path: string) => added[relative(SOURCES, path)];
  const host = ts.createCompilerHost(options, true);
  host.readFile = (path) => addedText(path) ?? ts.sys.readFile(path);
  host.fileExists = (path) => addedText(path) !== undefined || ts.sys.fileExists(path);
  host.getCurrentDirectory = () => SOURCES;
  const onDisk = readdirSync(join(SOURCES, "companion"), { recursive: true, encoding: "utf8" });
  const roots = [...onDisk.map((name) => `companion/${name}`), ...Object.keys(added)]
    .filter((path) => path.startsWith("companion/") && path.endsWith(".ts"))
    .map((path) => join(SOURCES, path));
  return ts.createProgram(roots, options, host);
}

function importedBy(node: ts.Node): string | undefined {
  const from =
    (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) && node.moduleSpecifier;
  return from && ts.isStringLiteral(from) ? from.text : undefined;
}

/** An expression, and not the name that something is declared or looked up by. */
function isValue(node: ts.Node): node is ts.Expression {
  if (ts.isSourceFile(node)) return false;
  const isName = "name" in node.parent && node.parent.name === node;
  return ts.isExpression(node) && !isName && !isInType(node);
}

function isInType(node: ts.Node): boolean {
  return ts.findAncestor(node, (above) => ts.isPartOfTypeNode(above)) !== undefined;
}

function isAnd({ operatorToken }: ts.BinaryExpression): boolean {
  return operatorToken.kind === ts.SyntaxKind.AmpersandAmpersandToken;
}

function isComputed(name: ts.PropertyName | undefined): boolean {
  return name !== undefined && ts.isComputedPropertyName(name);
}
