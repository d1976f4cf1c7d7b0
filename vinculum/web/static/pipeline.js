// The pipeline's state: a word at the top, a notice if stories cannot arrive, and the figures.

import { byId, counted, element, say } from "./render.js";

const STATES = {
  live: "Live",
  stalled: "Stalled",
  connecting: "Connecting",
  waiting: "No pipeline",
  off: "Archive",
  lost: "No server",
};
const LIST = new Intl.ListFormat("en");
let figuresDrawn = "";

const waiting = (count) => `${counted(count, "story is", "stories are")} waiting`;

function stall({ stages = [], unarchived, archiver_stalled }) {
  const idle = stages.filter((stage) => !stage.workers);
  const lag = stages.reduce((sum, stage) => sum + stage.lag, 0);
  if (idle.length) {
    const which = idle.length === stages.length ? "" : ` for ${LIST.format(idle.map(({ stage }) => stage))}`;
    return `No worker is running${which}${lag ? `, and ${waiting(lag)}` : ""}. “vinculum up” starts them all.`;
  }
  return archiver_stalled
    ? `Nothing is being archived, and ${waiting(unarchived)}. Is “vinculum archive” running?`
    : "";
}

function trouble(pipeline) {
  if (pipeline.state === "lost") return `The page is not being updated: ${pipeline.detail}.`;
  if (pipeline.state === "waiting")
    return "No new stories can arrive, as the pipeline cannot be reached. “vinculum up” starts one.";
  return stall(pipeline);
}

function drawFigures({ stages = [], dead_letters, unarchived, expired, remade = [] }) {
  const figures = JSON.stringify([stages, dead_letters, unarchived, expired, remade]);
  if (figures === figuresDrawn) return;
  figuresDrawn = figures;
  const cell = (count, bad) => element("td", { className: bad ? "error" : "" }, count?.toLocaleString("en") ?? "");
  const heading = (scope, name) => element("th", { scope }, name);
  const rows = [...stages, { stage: "archive", lag: unarchived }].map(({ stage, workers, lag }) =>
    element("tr", {}, heading("row", stage), cell(workers, workers === 0), cell(lag)),
  );
  const head = element("tr", {}, ...["Stage", "Workers", "Waiting"].map((name) => heading("col", name)));
  byId("stages").replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows));
  byId("stages").hidden = !stages.length;
  const losses = [
    counted(dead_letters ?? 0, "dead letter"),
    expired && `${expired.toLocaleString("en")} expired unread`,
    ...remade.map((topic) => `topic ${topic} made again in the last day`),
  ];
  say(byId("dead-letters"), stages.length ? losses.filter(Boolean).join(", ") : "");
  byId("dead-letters").className = dead_letters || expired || remade.length ? "error" : "";
}

export function drawPipeline(pipeline, paused) {
  const state = stall(pipeline) ? "stalled" : pipeline.state;
  say(byId("status"), paused && state === "live" ? "Paused" : STATES[state]);
  byId("status").dataset.state = state;
  say(byId("trouble"), trouble(pipeline));
  const detail =
    { off: "None is followed, as the server was ", live: pipeline.stages?.length ? "Following " : "" }[
      pipeline.state
    ] ?? "";
  const sentence = pipeline.detail && `${detail}${pipeline.detail}.`;
  say(byId("pipeline-detail"), sentence.charAt(0).toUpperCase() + sentence.slice(1));
  drawFigures(pipeline);
}
