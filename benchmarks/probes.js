// Stopwatches that run inside JupyterLab, so that the test driver's own round trips are not counted.

const nextFrame = () => new Promise(requestAnimationFrame);

function startCell(index) {
  jupyterapp.shell.currentWidget.content.activeCellIndex = index;
  window.cellFinished = jupyterapp.commands.execute("notebook:run-cell");
}

/** From the command that runs a cell to the first frame in which its new canvas is painted. */
async function timeToPixels(index) {
  await new Promise((resolve) => setTimeout(resolve, 500));
  const old = document.querySelector(".wb-grid-cells");
  const painted = (canvas) => canvas && canvas !== old && canvas.style.width;

  const start = performance.now();
  startCell(index);
  while (!painted(document.querySelector(".wb-grid-cells"))) await nextFrame();
  await afterRendering();

  const taken = performance.now() - start;
  await window.cellFinished;
  return taken;
}

/** From the command that runs a cell to the first frame with rows in its new stage pane. */
async function timeToRows(index) {
  await new Promise((resolve) => setTimeout(resolve, 500));
  const pane = () => document.querySelector(".wb-pane[data-stage]:has(.wb-row)");
  const old = pane();

  const start = performance.now();
  startCell(index);
  while (!pane() || pane() === old) await nextFrame();
  await afterRendering();

  const taken = performance.now() - start;
  await window.cellFinished;
  return taken;
}

/** From running some code in a cell to the first frame with its view, and to the cell's end. */
async function timeCell(index, code) {
  const cell = jupyterapp.shell.currentWidget.content.widgets[index];
  cell.model.sharedModel.setSource(code);
  cell.model.outputs.clear();
  await new Promise((resolve) => setTimeout(resolve, 2000)); // for the last view's late stages

  const start = performance.now();
  let end;
  startCell(index);
  const finished = window.cellFinished.then(() => {
    end = performance.now();
  });
  const isComing = () => !end || cell.model.outputs.toJSON().some(({ data }) => String(Object.keys(data ?? {})).includes("widget"));
  while (!cell.node.querySelector(".wb-view") && isComing()) await nextFrame();
  await afterRendering();

  const onScreen = performance.now();
  await finished;
  return [onScreen - start, Math.max(end, onScreen) - start];
}

/** From choosing a knob's value to the first frame that shows its stage and its layout. */
async function timeKnob(select, index) {
  const view = select.closest(".wb-view");
  const title = () => view.querySelector(".wb-panel-title").textContent + view.querySelector(".wb-panel-summary").textContent;
  const old = title();

  const start = performance.now();
  select.selectedIndex = index;
  select.dispatchEvent(new Event("change"));
  while (title() === old) await nextFrame();
  await afterRendering();
  return performance.now() - start;
}

/** For each of 60 frames, from a jump of the scroll bar to the end of its rendering. */
async function timeScrolling(pane) {
  const times = [];
  for (let frame = 1; frame <= 60; frame++) {
    await nextFrame();
    const start = performance.now();
    pane.scrollTop = (pane.scrollHeight * frame) / 61;
    pane.dispatchEvent(new Event("scroll"));
    await afterRendering();
    times.push(performance.now() - start);
  }
  return times;
}

/** Resolves once the browser has done this frame's style, layout and paint. */
function afterRendering() {
  return new Promise((resolve) => {
    const channel = new MessageChannel();
    channel.port1.onmessage = resolve;
    channel.port2.postMessage(null);
  });
}

/** For each of 60 frames, from a pointer event at its start to the end of its rendering. */
async function timeFrames(view, gesture) {
  const stage = view.querySelectorAll(".wb-grid-stage")[gesture === "hover thread" ? 1 : 0];
  const box = stage.getBoundingClientRect();
  const at = (share) => ({ clientX: box.right - share * box.width, clientY: box.bottom - share * box.height });
  if (gesture === "pan") stage.dispatchEvent(new PointerEvent("pointerdown", { ...at(0), pointerId: 1 }));

  const times = [];
  for (let frame = 1; frame <= 60; frame++) {
    await nextFrame();
    const start = performance.now();
    const wheel = { ...at(0.5), ctrlKey: true, deltaY: frame <= 30 ? -10 : 10 };
    stage.dispatchEvent(gesture === "zoom" ? new WheelEvent("wheel", wheel) : new PointerEvent("pointermove", at(frame / 61)));
    await afterRendering();
    times.push(performance.now() - start);
  }

  stage.dispatchEvent(new PointerEvent("pointerleave"));
  return times;
}
