// Never run: tsc checks that Zod schemas give their types.
import { Agent } from "tabwright";
import { z } from "zod";

const agent = new Agent();
const Product = z.object({ name: z.string() });
type Exactly<A, B> = 0 extends 1 & A ? never : [A, B] extends [B, A] ? A : never;
const isProduct = <T,>(_: T & Exactly<T, { name: string }>) => {};
isProduct(await agent.extract("The kettle", Product));
isProduct((await agent.rows("Stock", { schema: Product }))[0]);
isProduct((await agent.run("Find it", { fresh: true, maxSteps: 5, outputSchema: Product })).data!);
isProduct((await new Agent({ outputSchema: Product }).run("Find it")).data!);
agent.action({ name: "weigh", description: "Weigh.", parameters: Product }, (given) => isProduct(given));
