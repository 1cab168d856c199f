// What the pages of code editors share. The button reports the text as the editor holds it.
export const OLD_CODE = "jobs:\n    - name:  old\n\n      run: {fast: true}\n";

/** @param {(box: HTMLElement) => () => string} mount Starts an editor, and gives what reads it. */
export function showEditor(mount) {
  const root = document.getElementById("root");
  root.innerHTML = '<div style="height:300px;width:700px;border:1px solid"></div><button>Save</button>';
  const [box, save] = root.children;
  const read = mount(box);
  save.onclick = () => report(JSON.stringify(read()));
}
