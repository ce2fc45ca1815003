// Highlights dumps in JupyterLab's editor, by the explorer's rules. build.py writes those to syntax.json.

/** @import { StringStream } from "@codemirror/language" */
/** @import { JupyterFrontEndPlugin } from "@jupyterlab/application" */

import { LanguageSupport, StreamLanguage } from "@codemirror/language";
import { IEditorLanguageRegistry } from "@jupyterlab/codemirror";
import { LANGUAGES } from "./languages.js";
import syntax from "./syntax.json";

/**
 * For each kind of token, a tag to which JupyterLab's themes give a colour.
 * @type {Record<string, string>}
 */
const TAGS = {
  comment: "comment",
  encoding: "meta",
  location: "comment",
  number: "number",
  op: "keyword",
  string: "string",
  type: "atom",
  value: "propertyName",
};

const LONGEST_HIGHLIGHTED = 4000;
const PATTERN = new RegExp(syntax.pattern, "g");

/** @typedef {{end: number, tag: string | null}} Token */

/**
 * Rules look behind them and have several groups, so a line is split all at once.
 * @param {string} line
 * @returns {Token[]}
 */
function tokensOf(line) {
  const tokens = [];
  for (const match of line.slice(0, LONGEST_HIGHLIGHTED).matchAll(PATTERN)) {
    let end = match.index;
    for (const [index, group] of match.slice(1).entries()) {
      if (!group) continue;
      end += group.length;
      tokens.push({ end, tag: TAGS[syntax.kinds[index]] ?? null });
    }
  }
  return tokens;
}

/**
 * @param {StringStream} stream
 * @param {{waiting: Token[]}} state
 */
function nextToken(stream, state) {
  if (stream.sol()) state.waiting = tokensOf(stream.string);
  const token = state.waiting.shift();
  stream.pos = token?.end ?? stream.string.length;
  return token?.tag ?? null;
}

/** @type {JupyterFrontEndPlugin<void>} */
export const highlighting = {
  id: "kernel-workbench:highlighting",
  description: "Highlights Triton IR, MLIR, LLVM IR, PTX, SASS, AMDGCN and HLO.",
  autoStart: true,
  requires: [IEditorLanguageRegistry],
  activate(_, /** @type {IEditorLanguageRegistry} */ registry) {
    const support = new LanguageSupport(
      StreamLanguage.define({ startState: () => ({ waiting: [] }), token: nextToken }),
    );
    for (const { displayName, mime, suffixes } of LANGUAGES) {
      // A pattern for the name outranks a suffix, and JupyterLab gives the suffix .sass to style sheets.
      const filename = new RegExp(`\\.(${suffixes.join("|")})$`);
      registry.addLanguage({ name: displayName, mime, extensions: suffixes, filename, support });
    }
  },
};
