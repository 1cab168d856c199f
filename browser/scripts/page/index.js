// What the engine calls.

export { chooseNative, inspectDropdown, registerSought, searchDropdown } from "./act/dropdown.js";

export { copyFromEditor, offerPaste } from "./act/editors.js";

export { setPicker, sliderMissed, stepsTo, valueWasUndone } from "./act/pickers.js";

export { aimAt, isOnScreen, liftPoint, pointerArrived } from "./act/pointer.js";

export { pressMissed } from "./act/press.js";

export { readBack } from "./act/readback.js";

export { registerPartialList, scrollByScreens, scrollerHasGrown, scrollToText } from "./act/scrolling.js";

export { registerPlacesOf, selectText } from "./act/selection.js";

export { awaitHold, nextChange, nextFrame, runsScripts, settleAction, settleLoad } from "./act/settle.js";

export { checkTarget, focusedTarget, targetAt } from "./act/target.js";

export {
  beginTyping,
  insertInField,
  keepsFocus,
  prepareTyping,
  pressKeyInFrame,
  takeSecretBack,
} from "./act/typing.js";

export { adoptUploadInput, attachFile, expectFiles, findUploadInput, takeUploadInput } from "./act/upload.js";

export { followedPoint } from "./effect/motion.js";

export { readStanding } from "./effect/notes.js";

export { dropRefused, takenSlot, watchDrag } from "./effect/dragged.js";

export { observeFrame } from "./observe/observe.js";
