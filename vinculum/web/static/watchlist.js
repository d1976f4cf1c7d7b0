// The watchlist: each entity with its latest hits. It takes the place of the stories.

import { redraw } from "./lists.js";
import { go } from "./place.js";
import { byId, counted, element, label, linkTo, moment, say, webLink } from "./render.js";
import { latestOnly, queryOf } from "./server.js";

const TYPING_MILLISECONDS = 200;
const askWatchlist = latestOnly();
const nameBox = byId("watched-name");
let typing;

const inAddress = (field) => new URLSearchParams(location.search).get(field) ?? "";
const addressOf = (name, skip) => `?${queryOf({ view: "watchlist", name, skip })}`;

/** Returns the view that the address asks for. */
export function showView() {
  const isWatchlist = inAddress("view") === "watchlist";
  byId("watchlist").hidden = !isWatchlist;
  byId("story-list").hidden = isWatchlist;
  byId("to-stories").setAttribute("href", isWatchlist ? "?" : "#live");
  if (isWatchlist) byId("entity").hidden = true;
  return isWatchlist ? "watchlist" : "stories";
}

function hit({ time, title, url, source, via, via_title, sentence }) {
  const subsidiary = via && label(`via ${via_title ?? via}`);
  const facts = [source && label(source), element("time", { dateTime: time }, moment(time)), subsidiary];
  return element(
    "li",
    {},
    webLink(url, {}, label(title)),
    sentence !== title && element("p", { className: "text" }, label(sentence)),
    element("p", { className: "facts quiet" }, ...facts),
  );
}

function row({ entity_id, title, hits }) {
  // Stories that name only a subsidiary are not among the entity's own.
  const isNamed = hits.some(({ via }) => !via);
  const name = isNamed ? element("a", { href: `?${queryOf({ entity: entity_id })}` }, label(title)) : label(title);
  const heading = element("h3", {}, name, !hits.length && element("span", {}, "no hits yet"));
  return element("li", { className: "panel" }, heading, hits.length && element("ul", {}, ...hits.map(hit)));
}

/** Returns whether it drew it. */
export async function drawWatchlist() {
  const [name, skip] = [inAddress("name"), Number(inAddress("skip")) || 0];
  if (document.activeElement !== nameBox) nameBox.value = name;
  const answer = await askWatchlist("page/watchlist", { name, skip });
  if (answer?.error) say(byId("watchlist-notice"), `Cannot show the watchlist: ${answer.error}.`);
  if (!answer?.entities) return false;
  const { total, entities } = answer;
  const empty = name ? "No name matches." : "Nothing is watched. Start “vinculum watch” or “vinculum up” with --entities.";
  say(byId("watchlist-notice"), total ? "" : empty);
  byId("watched-count").textContent = total ? counted(total, "entity", "entities") : "";
  redraw(byId("watched"), entities, ({ entity_id }) => entity_id, row);
  linkTo(byId("watched-first"), skip && addressOf(name));
  linkTo(byId("watched-next"), skip + entities.length < total && addressOf(name, skip + entities.length));
  return true;
}

nameBox.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => go(addressOf(nameBox.value.trim()), { replace: true }), TYPING_MILLISECONDS);
};
