// What is rising, and beside it the names that no knowledge base has.

import { redraw } from "./lists.js";
import { addressOf, go, place } from "./place.js";
import { byId, colourOf, counted, element, label, moment } from "./render.js";
import { latestOnly, queryOf } from "./server.js";

const buttons = [...byId("windows").children];
const askTrends = latestOnly();

function row({ entity, stories, usual, share }) {
  const facts = `${counted(stories, "story", "stories")}, where ${usual.toLocaleString("en")} would be usual`;
  const properties = { className: `trend ${colourOf(entity.types)}`, title: `${entity.title}: ${facts}` };
  const link = element("a", properties, label(entity.title), element("b", {}, stories.toLocaleString("en")));
  link.style.setProperty("--share", share);
  link.dataset.usual = `usually ${(usual < 10 ? usual : Math.round(usual)).toLocaleString("en")}`;
  return element("li", {}, link);
}

function drawRanking(id, ranked, { since, until }) {
  // Names with one story tie by the hundred, so they fill a list only while nothing has more.
  const repeated = ranked.filter(({ stories }) => stories > 1);
  const shown = repeated.length ? repeated : ranked;
  const rows = shown.map((trend) => ({ ...trend, share: trend.score / shown[0].score }));
  redraw(byId(id), rows, ({ entity }) => entity.entity_id, row);
  // Each leads to the very stories that it counted, so the reader's own filter is left behind.
  for (const { dataset, firstChild } of byId(id).children) {
    firstChild.setAttribute("href", `?${queryOf({ entity: dataset.key, since, until, window: place().window })}`);
  }
  byId(`no-${id}`).hidden = rows.length > 0;
}

/** Returns the revision of the archive that it drew. */
export async function drawTrends() {
  const window = buttons.find(({ value }) => value === place().window)?.value ?? "day";
  for (const button of buttons) button.ariaPressed = String(button.value === window);
  const answer = await askTrends("page/trends", { window });
  if (!answer?.trends) return null;
  const { revision, current, trends } = answer;
  const stories = counted(trends.stories, "story", "stories");
  byId("trends-period").textContent = current
    ? `${stories} in the last ${window}, against each name’s usual rate.`
    : `None in the last ${window}, so this is the ${window} to ${moment(trends.until)}: ${stories}.`;
  drawRanking("trending", trends.known, trends);
  drawRanking("new-names", trends.unknown, trends);
  return revision;
}

for (const button of buttons) {
  button.onclick = () => go(addressOf({ window: button.value, before: place().before }), { replace: true });
}
