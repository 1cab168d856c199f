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
