// Draft.js. The page's button reports each block's type and text.
import { ContentState, Editor, EditorState } from "draft-js";
import "draft-js/dist/Draft.css";
import { useState } from "react";
import { createRoot } from "react-dom/client";

function Page() {
  const [state, setState] = useState(EditorState.createWithContent(ContentState.createFromText("Old draft")));
  const blocks = state.getCurrentContent().getBlocksAsArray();
  return (
    <>
      <Editor editorState={state} onChange={setState} />
      <button onClick={() => report(blocks.map((block) => `${block.getType()}:${block.getText()}`).join("|"))}>
        Publish
      </button>
    </>
  );
}

createRoot(document.getElementById("root")).render(<Page />);
