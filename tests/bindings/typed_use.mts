// Never run: tsc checks it through the package's exports.
import { ActionError, Agent, Browser, TabwrightError } from "tabwright";

await using browser = new Browser({ headed: true });
await using agent = new Agent<{ price: number }>({ browser, maxSteps: 3, onApproval: async ({ action }) => action === "click" });

agent.action<{ word: string }>({ name: "count", description: "Count." }, async ({ word }, { signal }) => {
  if (signal.aborted) throw new ActionError("too late");
  return word.length;
});
for await (const event of agent.stream("Find it", { signal: AbortSignal.timeout(1000) })) event.type satisfies string;
try {
  (await agent.run("Find it")).data?.price satisfies number | undefined;
  (await agent.step())?.data?.price satisfies number | undefined;
} catch (error) {
  if (error instanceof TabwrightError && error.code === "model") error.result?.text satisfies string | undefined;
}
// @ts-expect-error: a count is a number
new Agent({ maxSteps: "many" });
// @ts-expect-error: no such option
new Agent({ maxStep: 3 });
// @ts-expect-error: no such choice
new Browser({ vision: "sometimes" });
// @ts-expect-error: no option of one task
await agent.run("Find it", { headed: true });
// @ts-expect-error: no such action
await agent.act({ clik: { index: 3 } });
// @ts-expect-error: no such parameter
await agent.act([{ click: { indx: 3 } }]);
// @ts-expect-error: the text is missing
await agent.input("Name");
// @ts-expect-error: no such key of a target
await agent.click({ buton: "Save" });

declare module "tabwright" {
  interface Actions {
    count: { word: string };
  }
}
await agent.act([{ click: { target: { link: /^Next/ } } }, { count: { word: "tea" } }]);
(await agent.click("Sign in", { button: "right" })).effect?.surprises?.[0].text satisfies string | undefined;
await agent.drag((await agent.all({ role: "listitem" }))[0], "Done");
await agent.wait({ until: "Saved" });
(await agent.act("Sign out", { reuse: true })).success satisfies boolean;
