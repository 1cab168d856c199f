// What the engine calls.

export { chooseNative, inspectDropdown, registerSought, searchDropdown } from "./act/dropdown.js";

export { setPicker, stepsTo, valueWasUndone } from "./act/pickers.js";

export { aimAt, isOnScreen, liftPoint, pointerArrived } from "./act/pointer.js";

export { dropRefused, pressMissed, watchDrag } from "./act/press.js";

export { readBack } from "./act/readback.js";

export { scrollByScreens, scrollToText } from "./act/scrolling.js";

export { nextChange, nextFrame, runsScripts, settleAction, settleLoad } from "./act/settle.js";

export { checkTarget, focusedTarget, targetAt } from "./act/target.js";

export { beginTyping, insertInField, keepsFocus, prepareTyping, pressKeyInFrame } from "./act/typing.js";

export { adoptUploadInput, attachFile, findUploadInput, takeUploadInput } from "./act/upload.js";

export { observeFrame } from "./observe/observe.js";
