// On a phone the theme shows the contents in a drawer, and leaves it open after a choice.
for (const drawer of document.querySelectorAll("dialog")) {
  if (!drawer.id.endsWith("-sidebar-modal")) continue;
  drawer.addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[href^='#']");
    if (!(link instanceof HTMLAnchorElement)) return;
    const target = document.getElementById(decodeURIComponent(link.hash.slice(1)));
    // After the theme has put the focus back on the drawer's button, which stops the scrolling.
    const arrive = () => {
      if (!target) return scrollTo(0, 0);
      target.tabIndex = -1;
      target.focus({ preventScroll: true });
      target.scrollIntoView({ behavior: "instant" });
    };
    drawer.addEventListener("close", arrive, { once: true });
    drawer.close();
  });
}

// A page opened from a file may neither download nor fetch its neighbours, but may run them. So
// each notebook also comes as a script. Only here is the site's address known, and with it the
// place from which the notebook can install the library.
for (const link of document.querySelectorAll(".launch a[download]")) {
  if (!(link instanceof HTMLAnchorElement)) continue;
  link.addEventListener("click", (event) => {
    event.preventDefault();
    const script = Object.assign(document.createElement("script"), { src: `${link.href}.js` });
    script.onerror = () => location.assign(link.href);
    script.onload = () => {
      const { notebook, wheel } = markovDownload;
      const address = new URL(`../${wheel.split("/").pop()}`, link.href).href;
      const file = new Blob([notebook.replaceAll(wheel, () => address)], {
        type: "application/x-ipynb+json",
      });
      const saved = { href: URL.createObjectURL(file), download: link.href.split("/").pop() };
      Object.assign(document.createElement("a"), saved).click();
    };
    document.head.append(script);
  });
}
