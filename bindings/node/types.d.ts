/// <reference lib="esnext.disposable" />

export const version: string;

/** Every option of the command line: --max-steps is maxSteps. A duration is "500ms", "5m" or a number of seconds. */
export interface Options {
  /** A YAML file to read in place of the user's own, or false for no file and no TABWRIGHT_ variables. */
  config?: string | URL | false;
  url?: string | URL;
  provider?: string;
  model?: string;
  maxSteps?: number;
  timeout?: string | number;
  headed?: boolean;
  allowDomain?: string | readonly string[];
  [option: string]: unknown;
}

type Awaitable<T> = T | PromiseLike<T>;

/** signal is aborted when the run is given up and the answer is no longer wanted. */
export type Callback<Request, Answer> = (request: Request, context: { signal: AbortSignal }) => Awaitable<Answer>;

export interface AgentOptions extends Options {
  /** A browser to share, or the path of the one to start. */
  browser?: Browser | string;
  /** A JSON Schema for the result's data, or the path of one. */
  outputSchema?: object | string;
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

export interface ActionDefinition {
  name: string;
  description: string;
  /** A JSON Schema of type "object". */
  parameters?: object;
  /** Drops the actions that are queued after it. */
  terminatesSequence?: boolean;
  /** Offers it only on these sites. */
  domains?: readonly string[];
}

export interface CallOptions {
  signal?: AbortSignal;
}

/** An agent with its own tabs, cookies and workspace. Nothing starts until its first call. */
export class Agent<Data = any> {
  constructor(options?: AgentOptions);
  /** The result of the latest run, also of one that was interrupted. */
  readonly lastResult: Result<Data> | undefined;
  /** Runs a task to its end. A later task is a follow-up, with the same history and tabs. */
  run(task: string, options?: CallOptions): Promise<Result<Data>>;
  /** Runs a task and yields its events. Leaving the loop cancels it; the result is in lastResult. */
  stream(task: string, options?: CallOptions): AsyncGenerator<Event, void, undefined>;
  /** Begins a task that step() then carries out. */
  start(task: string, options?: CallOptions): Promise<void>;
  /** Takes one step of the task that start() began. Gives the result if that ends it. */
  step(options?: CallOptions): Promise<Result<Data> | undefined>;
  /** Goes on with a run from the journal, by default the last. text is a follow-up, or the answer to its question. */
  resume(runId?: string, text?: string, options?: CallOptions): Promise<Result<Data>>;
  /** Runs a flow file, with no model. */
  replay(path: string | URL, options?: CallOptions): Promise<Result<Data>>;
  /** The page as the model would see it. */
  observe(options?: CallOptions): Promise<string>;
  /** Runs actions such as {click: {index: 3}}, and tells what became of each. */
  act(actions: Json | readonly Json[], options?: CallOptions): Promise<Json[]>;
  /** Sends one CDP command to the focused tab. */
  cdp(method: string, params?: Json, options?: CallOptions): Promise<Json>;
  /** The steps so far. */
  history(): Promise<Json[]>;
  /** Offers a function to the model, which is told what it returns. */
  action<Parameters = Json>(definition: ActionDefinition, handler: Callback<Parameters, unknown>): void;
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
