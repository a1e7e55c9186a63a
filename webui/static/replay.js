// Animates the steps of the ASM algorithm, and optionally tracks one result's ant.

const STEP_MILLISECONDS = 700;

const getControl = (replay, name) => replay.querySelector(`[data-${name}]`);
const getCurrentStep = (replay) => getControl(replay, "slider").valueAsNumber;

// Draw the ants at `step`, clamped to the valid range. Return whether further steps follow.
function renderStep(replay, step) {
  const frames = JSON.parse(replay.dataset.frames);
  step = Math.max(0, Math.min(step, frames.length - 1));
  const followedIndex = getControl(replay, "follow").value;
  replay.querySelectorAll(".ant").forEach((ant, antIndex) => {
    const [x, y, isAwake] = frames[step][antIndex];
    for (const circle of String(antIndex) === followedIndex ? [ant, getControl(replay, "ring")] : [ant]) {
      circle.setAttribute("cx", x);
      circle.setAttribute("cy", y);
    }
    ant.classList.toggle("awake", Boolean(isAwake));
  });
  const isLastStep = step === frames.length - 1;
  replay.classList.toggle("running", !isLastStep);
  replay.classList.toggle("following", followedIndex !== "");
  getControl(replay, "slider").value = step;
  replay.querySelector("output").value = `Step ${step}`;
  return !isLastStep;
}

function pauseReplay(replay) {
  clearTimeout(replay.timer);
  replay.timer = null;
  getControl(replay, "play").textContent = replay.matches(".running") ? "Play" : "Replay";
}

function playFromStep(replay, step) {
  if (!renderStep(replay, step) || !replay.isConnected) return pauseReplay(replay);
  replay.timer = setTimeout(playFromStep, STEP_MILLISECONDS, replay, step + 1);
  getControl(replay, "play").textContent = "Pause";
}

function followResult(replay, antIndex) {
  getControl(replay, "follow").value = antIndex;
  const row = document.querySelectorAll("#moves li")[antIndex];
  const elements = row ? [row.firstElementChild, row.querySelectorAll(".chip")[replay.dataset.end]] : [];
  getControl(replay, "followed").replaceChildren(...elements.map((element) => element.cloneNode(true)));
  renderStep(replay, getCurrentStep(replay));
}

// Return the index of the ant nearest to the pointer. Ants are too small to be touch targets.
function findNearestAnt(replay, { clientX, clientY }) {
  const distances = [...replay.querySelectorAll(".ant")].map((ant) => {
    const { x, y, width, height } = ant.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  });
  return distances.indexOf(Math.min(...distances));
}

addEventListener("click", (event) => {
  const { target } = event;
  const replay = target.closest(".replay");
  if (!replay) return;
  if (target.closest("svg")) followResult(replay, findNearestAnt(replay, event));
  if (target.dataset.step) renderStep(replay, getCurrentStep(replay) + Number(target.dataset.step)), pauseReplay(replay);
  if (!("play" in target.dataset)) return;
  if (replay.timer) pauseReplay(replay);
  else playFromStep(replay, replay.matches(".running") ? getCurrentStep(replay) + 1 : 0);
});

addEventListener("input", ({ target }) => {
  const replay = target.closest(".replay");
  if (!replay) return;
  if ("follow" in target.dataset) return followResult(replay, target.value);
  renderStep(replay, target.valueAsNumber);
  pauseReplay(replay);
});

addEventListener("swapped", () => document.querySelectorAll(".replay").forEach(pauseReplay));
