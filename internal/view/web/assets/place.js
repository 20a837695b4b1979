// Keeps the reader's place while the page changes under them, and when they come back to it.
const focusable = "a[href], button, summary, [tabindex]", plainFolds = "details:not([data-fold])";

// A link is known by where it leads, not by its position, since a live list gains rows at its top.
const identityOf = (control) => control.rel || control.getAttribute("href") || control.tagName;
const namesakes = (identity, within) => all(focusable, within).filter((control) => identityOf(control) === identity);

// placeIn notes the focus, the open folds and the scrolled boxes of an element.
function placeIn(part) {
  const identity = identityOf(document.activeElement);
  return {
    identity,
    focused: namesakes(identity, part).indexOf(document.activeElement),
    open: all(plainFolds, part).map((details) => details.open),
    offsets: all(".scroll", part).map((box) => [box.scrollLeft, box.scrollTop]),
  };
}

// resume takes up a place in another copy of the element. If the focused link has gone, no other stands in for it.
function resume(part, { identity, focused, open, offsets }) {
  all(plainFolds, part).forEach((details, i) => (details.open = open[i] ?? details.open));
  all(".scroll", part).forEach((box, i) => offsets[i] && box.scrollTo(...offsets[i]));
  if (focused >= 0) (namesakes(identity, part)[focused] ?? main).focus({ preventScroll: true });
}

// swap replaces an element, and keeps the reader's place within it.
function swap(old, fresh) {
  const place = placeIn(old);
  old.replaceWith(fresh);
  resume(fresh, place);
}

// places holds where the reader was on each page that they left.
const places = new Map();

function leave(key) {
  places.set(key, { ...placeIn(main), top: scrollY });
}

// arrive starts a page at its top, or at the part that its address asks for. Back and Forward return to the old place.
function arrive(key, returning) {
  const place = returning && places.get(key);
  main.focus({ preventScroll: true });
  scrollTo(0, place?.top ?? 0);
  if (place) resume(main, place);
  else main.querySelector("[data-start]")?.scrollIntoView();
}

// released is pending during a press. A browser makes no click if the pressed element is replaced before the release.
let released = Promise.resolve();
addEventListener("pointerdown", (event) => {
  if (event.button !== 0 || event.ctrlKey) return; // a context menu may keep the release to itself
  const { promise, resolve } = Promise.withResolvers(), press = new AbortController();
  released = promise.then(() => press.abort());
  // The click comes after the release, and for a tap not at once.
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => setTimeout(resolve, 100), { signal: press.signal });
});
