/// <reference lib="esnext.disposable" />
import type { BuiltInActions, Flags, Locator, Steps, TaskFlags } from "./generated";

export type { Locator, Steps };

export const version: string;

/** Every option of the command line: --max-steps is maxSteps. A duration is "500ms", "5m" or a number of seconds. */
export interface Options extends Flags {
  /** A YAML file to read in place of the user's own, or false for no file and no TABWRIGHT_ variables. */
  config?: string | URL | false;
  /** The path of the browser to start. */
  browser?: string | URL;
  outputSchema?: Schema | string | URL;
}

/** Options that hold for one task. */
export interface TaskOptions<Data = any> extends TaskFlags, CallOptions {
  /** Starts on the same tabs, with none of the history. */
  fresh?: boolean;
  /** A schema for the result's data, or the path of one. */
  outputSchema?: Schema<Data> | string | URL;
}

/** A Standard Schema, such as Zod's. */
export interface Validator<Output = any> {
  readonly "~standard": { readonly types?: { readonly output: Output } | undefined };
}

/** A validator, or a JSON Schema. */
export type Schema<Output = any> = Validator<Output> | object;

export type Words = string | RegExp | { contains: string } | { matches: string };

/** An element: by its name, by more that tells it from others, by its index, or as all() found it. */
export type Target = Words | Locator | number | Match;

export interface Match {
  index: number;
  role: string;
  name: string;
  text: string;
  enabled: boolean;
  checked?: boolean;
  href?: string;
  row?: string;
}

/** The parameters of each action. To give act() one of your own, add it with `declare module "tabwright"`. */
export interface Actions extends BuiltInActions {}

export type Action = Partial<Actions>;

/** What became of one action. */
export interface Outcome extends Json {
  name: string;
  status: "ok" | "failed" | "skipped";
  text: string;
  content?: string;
  effect?: Json & { surprises?: { kind: string; text: string }[] };
}

export interface ExtractOptions extends CallOptions {
  /** Shows the model the addresses of links. */
  links?: boolean;
}

type Awaitable<T> = T | PromiseLike<T>;

/** signal is aborted when the run is given up and the answer is no longer wanted. */
export type Callback<Request, Answer> = (request: Request, context: { signal: AbortSignal }) => Awaitable<Answer>;

export interface AgentOptions<Data = any> extends Omit<Options, "browser"> {
  /** A browser to share, or the path of the one to start. */
  browser?: Browser | string | URL;
  /** A schema for the result's data, or the path of one. */
  outputSchema?: Schema<Data> | string | URL;
  /** Gets each step as history() has it, once it has ended. It may read the page, and act. */
  onStep?: Callback<Json, unknown>;
  onEvent?: Callback<Event, unknown>;
  /** Stands in for the provider. An object is sent on as JSON. */
  onModel?: Callback<ModelRequest, string | object>;
  onApproval?: Callback<{ action: string; params: Json; target?: Json; to_target?: Json; url: string; reason: string }, boolean>;
  onQuestion?: Callback<{ question: string; clarification_type?: string; options?: string[] }, string>;
  /** Gives text to add to the system prompt. It needs allowPromptHooks. */
  beforePromptBuild?: Callback<{ task: string; agent: string; provider: string; model: string }, string | undefined>;
}

export type Json = Record<string, any>;

export interface ModelRequest {
  purpose: string;
  model: string;
  system: string;
  message: string;
  images: { media_type: string; data: string }[];
  schema?: Json | null;
}

export interface Event extends Json {
  type: string;
  run_id: string;
  agent: string;
  step: number;
  time: number;
}

/** The object that `tabwright run --json` or `tabwright replay --json` prints. */
export interface Result<Data = any> extends Json {
  success: boolean;
  /** The answer, or why there is none. */
  text: string;
  /** The answer under outputSchema. */
  data?: Data;
  run_id: string;
}

export interface ActionDefinition<Parameters = any> {
  name: string;
  description: string;
  /** A schema of an object. */
  parameters?: Schema<Parameters>;
  /** Drops the actions that are queued after it. */
  terminatesSequence?: boolean;
  /** Offers it only on these sites. */
  domains?: readonly string[];
}

export interface CallOptions {
  signal?: AbortSignal;
}

/** Each action is a method, which rejects unless the action takes place. */
export interface Agent<Data = any> extends Steps {}

/** An agent with its own tabs, cookies and workspace. Nothing starts until its first call. */
export class Agent<Data = any> {
  constructor(options?: AgentOptions<Data>);
  /** The result of the latest run, also of one that was interrupted. */
  readonly lastResult: Result<Data> | undefined;
  /** Runs a task to its end. It is a follow-up on the same tabs, with the same history unless it is fresh. */
  run<Own = Data>(task: string, options?: TaskOptions<Own>): Promise<Result<Own>>;
  /** Runs a task and yields its events. Leaving the loop cancels it; the result is in lastResult. */
  stream(task: string, options?: TaskOptions): AsyncGenerator<Event, void, undefined>;
  /** Begins a task that step() then carries out. */
  start(task: string, options?: TaskOptions): Promise<void>;
  /** Takes one step of the task that start() began. Gives the result if that ends it. */
  step(options?: CallOptions): Promise<Result<Data> | undefined>;
  /** Goes on with a run from the journal, by default the last. text is a follow-up, or the answer to its question. */
  resume(runId?: string, text?: string, options?: CallOptions): Promise<Result<Data>>;
  /** Runs a flow file, with no model. */
  replay(path: string | URL, options?: CallOptions): Promise<Result<Data>>;
  /** The page as the model would see it. */
  observe(options?: CallOptions): Promise<string>;
  /** Runs actions such as {click: {index: 3}}, and tells what became of each. */
  act(actions: Action | readonly Action[], options?: CallOptions): Promise<Outcome[]>;
  /** Carries out one instruction in words, with one model call. Rejects if that fails. */
  act(instruction: string, options?: TaskFlags & CallOptions): Promise<Result<undefined>>;
  /** Runs any action by its name, one of your own too. Rejects unless it takes place. */
  call(action: string, params?: Json, options?: CallOptions): Promise<Outcome>;
  /** An element's text, a field's value, or with no target the page's text. */
  text(target?: Target, options?: CallOptions): Promise<string>;
  /** Whether anything matches now. */
  exists(target: Target, options?: CallOptions): Promise<boolean>;
  /** Each element that matches now. */
  all(target: Words | Locator, options?: CallOptions): Promise<Match[]>;
  /** A table's rows, keyed by column title, or each as the schema gives it back. */
  rows<Row = Record<string, string>>(target?: Target, options?: CallOptions & { schema?: Validator<Row> }): Promise<Row[]>;
  /** A PNG, in a Buffer, of what is in view, of one element or of the whole page. */
  screenshot(options?: CallOptions & { target?: Target; fullPage?: boolean }): Promise<Uint8Array>;
  /** Has the model read the page. */
  extract(prompt: string, schema?: undefined, options?: ExtractOptions): Promise<string>;
  /** Has the model read the page. Rejects unless its answer fits the schema. */
  extract<Output = any>(prompt: string, schema: Schema<Output>, options?: ExtractOptions): Promise<Output>;
  /** Sends one CDP command to the focused tab. */
  cdp(method: string, params?: Json, options?: CallOptions): Promise<Json>;
  /** The steps so far. */
  history(): Promise<Json[]>;
  /** Offers a function to the model, which is told what it returns. */
  action<Parameters = Json>(definition: ActionDefinition<Parameters>, handler: Callback<Parameters, unknown>): void;
  /** Holds the run before its next model call or action, or with false lets it go on. */
  pause(paused?: boolean): void;
  /** Adds an instruction that the model reads at its next step. */
  instruct(text: string): void;
  /** Cancels the call under way, closes the tabs, and stops the browser unless it is shared. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** A browser that agents share, each with its own tabs and cookies. Its options are their defaults. */
export class Browser {
  constructor(options?: Options);
  /** Closes its agents, then stops it. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

export type ErrorCode =
  | "failed"
  | "usage"
  | "model"
  | "browser"
  | "waiting"
  | "cancelled"
  | "timeout"
  | "blocked"
  | "limit"
  | "io"
  | "memory";

/** A call failed. With the code "cancelled" its name is "AbortError". */
export class TabwrightError extends Error {
  constructor(message: string, code?: ErrorCode, result?: Result);
  readonly code: ErrorCode;
  /** What a run had reached. */
  readonly result: Result | undefined;
}

/** Throw it in an action to tell the model why the action failed. The run goes on. */
export class ActionError extends Error {}

export {};
