// The model's Markdown as elements. Markup in it stays text, and no image is loaded.

import { decodeHTMLStrict, Lexer } from "../vendor/text-tools.js";
import { el } from "./dom.js";

const TAGS = { paragraph: "p", heading: "h3", strong: "strong", em: "em", del: "del", blockquote: "blockquote" };

export const markdown = (text) => nodesOf(Lexer.lex(text));

export const link = (href, label) => el("a", { href, title: href, target: "_blank", rel: "noreferrer" }, label);

/** One of our own sentences, where only backticks are markup. */
export const withCode = (text, quoted = /`([^`\n]+)`/) =>
  text.split(quoted).map((part, index) => (index % 2 ? el("code", {}, part) : part));

const nodesOf = (tokens) => tokens.map(nodeOf);

function nodeOf(token) {
  const { type, text, tokens, raw } = token;
  const row = (tag) => (cells) => el("tr", {}, ...cells.map((cell) => el(tag, {}, nodesOf(cell.tokens))));
  if (type in TAGS) return el(TAGS[type], {}, nodesOf(tokens));
  if (type === "text") return tokens ? nodesOf(tokens) : decodeHTMLStrict(raw);
  if (type === "escape") return text;
  if (type === "checkbox") return token.checked ? "☑ " : "☐ ";
  if (type === "codespan") return el("code", {}, text);
  if (type === "code") return el("pre", {}, text);
  if (type === "br" || type === "hr") return el(type);
  if (type === "space" || type === "def") return null;
  if (type === "link" && /^https?:\/\//i.test(token.href)) return link(decodeHTMLStrict(token.href), nodesOf(tokens));
  if (type === "link" || type === "image") return el("span", { title: token.href }, tokens ? nodesOf(tokens) : text);
  if (type === "table") return el("table", {}, row("th")(token.header), token.rows.map(row("td")));
  if (type !== "list") return raw;
  const items = token.items.map((item) => el("li", {}, nodesOf(item.tokens)));
  return token.ordered ? el("ol", { start: token.start }, items) : el("ul", {}, items);
}
