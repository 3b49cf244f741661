// Sliders with no kernel: each position of the controls names a pre-drawn frame.
for (const figure of document.querySelectorAll(".explore")) {
  const image = figure.querySelector("img");
  const controls = figure.querySelector(".explore-controls");
  if (!image || !(controls instanceof HTMLElement)) continue;
  /** @type {NodeListOf<HTMLInputElement | HTMLSelectElement>} */
  const inputs = controls.querySelectorAll("input, select");
  const sliders = [...controls.querySelectorAll("input")].filter(({ type }) => type === "range");
  const printed = controls.querySelector("samp");
  const folder = `${document.documentElement.dataset.content_root}_frames/`;
  const frames = (controls.dataset.frames ?? "").split(" ").map((name) => folder + name);
  const failure = document.createElement("p");
  failure.className = "explore-failure";
  failure.role = "status";
  figure.append(failure);

  /** @param {HTMLInputElement | HTMLSelectElement} input */
  const indexAndSize = (input) => {
    if (input instanceof HTMLSelectElement) return [input.selectedIndex, input.length];
    if (input.type === "checkbox") return [Number(input.checked), 2];
    return [input.valueAsNumber, Number(input.max) + 1];
  };
  const position = () =>
    [...inputs].map(indexAndSize).reduce((sum, [i, size]) => sum * size + i, 0);

  const showLabels = () => {
    for (const slider of sliders) {
      const label = JSON.parse(slider.dataset.labels ?? "")[slider.valueAsNumber];
      slider.nextElementSibling?.replaceChildren(label);
      slider.setAttribute("aria-valuetext", label);
    }
  };
  // A frame goes on the page only once it has loaded, since a broken image has no height.
  const show = async () => {
    const index = position();
    showLabels();
    figure.ariaBusy = "true";
    const frame = Object.assign(new Image(), { src: frames[index] });
    const loaded = await new Promise((resolve) => {
      frame.onload = () => resolve(true);
      frame.onerror = () => resolve(false);
    });
    if (index !== position()) return;
    figure.ariaBusy = "false";
    if (image.naturalWidth) {
      image.style.aspectRatio ||= `${image.naturalWidth} / ${image.naturalHeight}`;
    }
    if (loaded) image.src = frame.src;
    image.style.visibility = loaded ? "" : "hidden";
    failure.textContent = loaded ? "" : "This picture did not load. Check the connection.";
    if (printed) printed.textContent = JSON.parse(printed.dataset.printed ?? "")[index];
  };

  // One slider plays at a time, from where it stands to its end.
  /** @type {{slider: HTMLInputElement} | null} */
  let playing = null;
  /** @param {HTMLInputElement | null} slider */
  const play = async (slider) => {
    const run = slider && { slider };
    playing = run;
    for (const { slider: other, button } of buttons) {
      button.ariaLabel = `${other === slider ? "Pause" : "Play"} ${other.ariaLabel}`;
      button.classList.toggle("playing", other === slider);
    }
    if (!slider) return;
    const interval = Math.min(700, Math.max(150, 6000 / Number(slider.max)));
    do {
      slider.valueAsNumber = (slider.valueAsNumber + 1) % (Number(slider.max) + 1);
      await show();
      await new Promise((resolve) => setTimeout(resolve, interval));
    } while (playing === run && slider.value !== slider.max);
    if (playing === run) play(null);
  };
  const buttons = sliders.map((slider) => {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.addEventListener("click", () => play(playing?.slider === slider ? null : slider));
    slider.addEventListener("input", () => playing?.slider === slider && play(null));
    slider.parentElement?.after(button);
    return { slider, button };
  });

  // Frames are fetched only once the reader reaches for a control.
  /** @type {HTMLImageElement[]} */
  const fetched = [];
  const fetchFrames = () => {
    if (!fetched.length) fetched.push(...frames.map((src) => Object.assign(new Image(), { src })));
  };

  controls.addEventListener("input", show);
  controls.addEventListener("pointerenter", fetchFrames);
  controls.addEventListener("focusin", fetchFrames);
  showLabels();
  play(null);
}
