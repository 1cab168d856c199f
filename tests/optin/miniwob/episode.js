// Served at the end of the package's core.js: one seeded episode, with no timer and no reward in sight.
(() => {
  const style = document.createElement("style");
  style.textContent = "#reward-display, #click-canvas { display: none !important }";
  document.head.append(style);

  const showCover = core.startEpisode;
  core.countdownTimer = () => {};
  core.startEpisode = () => {
    core.startEpisode = () => {};
    showCover();
    core.cover_div.onclick = null;
    core.cover_div.textContent = "Ended";
    Math.seedrandom(location.pathname.split("/")[1]);
    core.startEpisodeReal();
    clearTimeout(core.EP_TIMER);
  };

  let ended = false;
  core.endEpisode = (reward) => {
    if (ended) return;
    ended = true;
    core.cover_div.style.display = "block";
    fetch(location.pathname, { method: "POST", body: JSON.stringify(reward), keepalive: true });
  };
})();
