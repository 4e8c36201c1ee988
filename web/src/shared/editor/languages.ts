// Finds a file's grammar by its name. Each grammar is downloaded when first needed.
import { LanguageDescription } from "@codemirror/language";
import { languages } from "@codemirror/language-data";
import type { Extension } from "@codemirror/state";
import { useEffect, useState } from "react";
import { baseName } from "../lib/paths";

export function languageOf(path: string): LanguageDescription | null {
  return LanguageDescription.matchFilename(languages, baseName(path));
}

const PLAIN: Extension = [];

export function useGrammar(path: string): Extension {
  const language = languageOf(path);
  const [, setLoaded] = useState<Extension>();
  useEffect(() => {
    // Without its grammar a file is still plain, editable text.
    language?.load().then(setLoaded, () => {});
  }, [language]);
  return language?.support ?? PLAIN;
}
