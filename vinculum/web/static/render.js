// Pieces that every part of the page uses. Strings only ever become text nodes, never markup.

// A band is both an organization and a musician, and the first counts.
const COLOURS = ["organization", "person", "location", "event"];
// These would reverse whatever follows them.
const DIRECTION_CONTROLS = /[\u202a-\u202e\u2066-\u2069]/g;
const LANGUAGES = new Intl.DisplayNames("en", { type: "language" });

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

/** A name from outside, which cannot affect the direction of the text around it. */
export const label = (text) => element("bdi", {}, text.replace(DIRECTION_CONTROLS, ""));

/** Changes nothing if the text is the same, so that a screen reader does not announce it again. */
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
  node.hidden = !text;
}

export function linkTo(link, address) {
  link.hidden = !address;
  if (address) link.setAttribute("href", address);
}

/** A link if the address is on the web, and plain text otherwise. */
export function webLink(url, properties, ...children) {
  if (!/^https?:\/\//i.test(url ?? "")) return element("span", properties, ...children);
  return element("a", { ...properties, href: url, target: "_blank", rel: "noopener noreferrer" }, ...children);
}

export const colourOf = (types) => COLOURS.find((name) => types.includes(`/${name}`)) ?? "other";

export function finestTypes(types) {
  return types
    .filter((type) => !types.some((other) => other.startsWith(`${type}/`)))
    .map((type) => type.split("/").at(-1).replaceAll("_", " "));
}

export const percent = (share) => `${Math.round(share * 100)}%`;

export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function languageName(code) {
  try {
    return LANGUAGES.of(code);
  } catch {
    return code;
  }
}

/** English runs left to right, whatever its first word. */
export const languageProperties = (language) => ({ lang: language, dir: language === "en" ? "ltr" : "auto" });

export function mentionProperties(entity) {
  const linked = entity.entity_id !== null;
  const facts = [linked ? entity.title : "Not in the knowledge base", ...finestTypes(entity.types)];
  if (linked) facts.push(`${percent(entity.confidence)} confident`);
  if (entity.role) facts.push(entity.role);
  const kinds = ["mention", colourOf(entity.types), !linked && "nil", entity.role && "aside"];
  return { className: kinds.filter(Boolean).join(" "), title: facts.join(" · ") };
}

/** One line break or several, paragraphs stand the same way apart. */
const paragraphs = (text) =>
  text.split(/(\n\s*)/).map((piece, index) => (index % 2 ? element("span", { className: "break" }, piece) : piece));

/** Offsets count code points and JavaScript strings count UTF-16 units, so `points` is Array.from(text). */
export function highlight(points, entities, mark, start = 0, end = points.length) {
  const fragment = document.createDocumentFragment();
  const between = (from, to) => points.slice(from, to).join("").replace(DIRECTION_CONTROLS, "");
  let position = start;
  for (const entity of entities) {
    if (entity.start < position || entity.end > end) continue;
    fragment.append(...paragraphs(between(position, entity.start)));
    fragment.append(mark(entity, between(entity.start, entity.end)));
    position = entity.end;
  }
  fragment.append(...paragraphs(between(position, end)));
  return fragment;
}
