// Written by scripts/generate-bindings from the tables of options and actions. Do not edit.
import type { CallOptions, Outcome, Target, Words } from "./types";

export interface TaskFlags {
  /** The most steps for a task; the last one can only finish. Default: 100. */
  maxSteps?: number | null | undefined;
  /** Give up after this many failed steps in a row. Default: 5. */
  maxFailures?: number | null | undefined;
  /** Stop a task after this long, with its partial result; 0 for no limit. */
  timeout?: number | string | null | undefined;
  /** Stop once the model has cost this much; 0 for no limit. */
  maxCost?: number | null | undefined;
  /** Stop once the model has read and written this many tokens; 0 for no limit. */
  maxTokens?: number | null | undefined;
  /** Set a flow's variable; in a run that is saved or reused, the value becomes a parameter. */
  var?: string | ReadonlyArray<string> | ReadonlySet<string> | Readonly<Record<string, unknown>> | null | undefined;
  /** Keep a task's first success as a flow, and replay that in place of the model. */
  reuse?: boolean | null | undefined;
}

export interface Flags extends TaskFlags {
  /** List the answer's numbers, emails and URLs that were never seen; strict also fails. Default: flag. */
  grounding?: "flag" | "strict" | "off" | false | null | undefined;
  /** Have a second model call check the answer against what happened. */
  judge?: boolean | null | undefined;
  /** Let the agent run up to this many subagents at once. Default: 0. */
  subagents?: number | null | undefined;
  /** How many levels of subagents there may be. Default: 1. */
  subagentDepth?: number | null | undefined;
  /** Who serves the model; by default, the first whose key is set. */
  provider?: "openai" | "anthropic" | "google" | "azure" | "browser-use" | "openrouter" | "deepseek" | "groq" | "dashscope" | "ark" | "bedrock" | "vertex" | "ollama" | "llama.cpp" | "vllm" | "lmstudio" | null | undefined;
  /** The model; each hosted provider has a default. */
  model?: string | null | undefined;
  /** The provider's address, for a gateway or a local server. */
  baseUrl?: string | URL | null | undefined;
  /** The sampling temperature, for models that take one. */
  temperature?: number | null | undefined;
  /** How hard a reasoning model thinks. */
  reasoningEffort?: "none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max" | null | undefined;
  /** Set a field of each request to JSON or text; a.b reaches inside, null removes. */
  modelField?: string | ReadonlyArray<string> | ReadonlySet<string> | Readonly<Record<string, unknown>> | null | undefined;
  /** Send this HTTP header to the provider. */
  modelHeader?: string | ReadonlyArray<string> | ReadonlySet<string> | Readonly<Record<string, unknown>> | null | undefined;
  /** The longest wait for one reply; 0 for no limit. Default: 5m. */
  modelTimeout?: number | string | null | undefined;
  /** Switch to this model for good when the first is missing or keeps failing. */
  fallbackModel?: string | null | undefined;
  /** A cheaper model for the extract action. */
  extractModel?: string | null | undefined;
  /** Search memory by meaning too, with this model. */
  embeddingModel?: string | null | undefined;
  /** An OpenAI-compatible server for embeddings, in place of the provider. */
  embeddingUrl?: string | URL | null | undefined;
  /** The model's window, where its name does not tell. */
  contextWindow?: number | null | undefined;
  /** A JSON file of dollars per million tokens, which beats the built-in prices. */
  prices?: string | URL | null | undefined;
  /** Open this page first. */
  url?: string | URL | null | undefined;
  /** Keep files and downloads here, in place of a new folder under the home. */
  workspace?: string | URL | null | undefined;
  /** Let the agent read and upload this file, or the files in this folder. */
  allowFile?: string | URL | ReadonlyArray<string | URL> | ReadonlySet<string | URL> | null | undefined;
  /** Run at most this many actions in a step. Default: 5. */
  maxActions?: number | null | undefined;
  /** Show the model a screenshot at every step, never, or when it asks for one. Default: auto. */
  vision?: "on" | "off" | "auto" | boolean | null | undefined;
  /** Send searches to this address, with the words in place of {query}. */
  searchUrl?: string | URL | null | undefined;
  /** Show the browser's window. */
  headed?: boolean | null | undefined;
  /** The size of a page, in CSS pixels. Default: 1280x720. */
  viewport?: string | null | undefined;
  /** Keep the browser's profile, with its logins, in this folder. */
  profile?: string | URL | null | undefined;
  /** Attach to a running browser at this http, ws or wss address. */
  cdpUrl?: string | URL | null | undefined;
  /** With --cdp-url, take over the open tab that has this in its address or title, and leave it open. */
  tab?: string | null | undefined;
  /** Turn off the browser's sandbox, as some containers need; it is off for root. */
  noSandbox?: boolean | null | undefined;
  /** Pass one more flag to the browser. */
  browserArg?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** How long the browser may leave us unanswered before it counts as lost. Default: 15s. */
  browserTimeout?: number | string | null | undefined;
  /** The most tabs that one agent may have open. Default: 30. */
  maxTabs?: number | null | undefined;
  /** The largest download, in MiB. Default: 1024. */
  maxDownloadMb?: number | null | undefined;
  /** Ask the model for a note and actions only, with no reasoning or plan. */
  flash?: boolean | null | undefined;
  /** Leave the thinking field out of the model's replies. */
  noThinking?: boolean | null | undefined;
  /** Use this one of the eight system prompts, such as system_prompt_flash. */
  prompt?: string | null | undefined;
  /** How much of the system prompt to send. Default: full. */
  promptMode?: "full" | "minimal" | "none" | null | undefined;
  /** Replace the built-in system prompt with this file's text. */
  systemFile?: string | URL | null | undefined;
  /** Add this text to the system prompt. */
  extendSystem?: string | null | undefined;
  /** Let an embedding program's before_prompt_build hook add to the system prompt. */
  allowPromptHooks?: boolean | null | undefined;
  /** Start with the logins in this storage-state file or cookies.txt. */
  storageState?: string | URL | null | undefined;
  /** Write cookies and local storage when the run ends: to FILE, or else back to the --storage-state file. */
  saveStorageState?: string | URL | boolean | null | undefined;
  /** Answer this site's HTTP authentication, and no other's. */
  httpCredentials?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Add a header to the browser's requests: to one site's, or to all. */
  extraHeader?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Accept this host's own certificate, though no authority signed it. */
  trustHost?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** The browser's user agent. */
  userAgent?: string | null | undefined;
  /** The browser's language and formats, such as de-DE. */
  locale?: string | null | undefined;
  /** The browser's time zone, such as Europe/Berlin. */
  timezone?: string | null | undefined;
  /** The position that pages are given. */
  geolocation?: string | null | undefined;
  /** Grant pages a permission, such as notifications or clipboard-read. */
  permission?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Device pixels for each CSS pixel. Default: 1. */
  deviceScale?: number | null | undefined;
  /** Tell pages that the screen takes touch. */
  touch?: boolean | null | undefined;
  /** Reach only these sites: example.com or *.example.com, with optional scheme and port. */
  allowDomain?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Never reach this site, even if it is allowed. */
  denyDomain?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Let allowed pages load from this site (* for all), though no tab may go there. */
  allowResourceDomain?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Let tabs open addresses of this kind; file opens every file that you can read. */
  allowScheme?: "file" | "chrome" | "chrome-extension" | ReadonlyArray<"file" | "chrome" | "chrome-extension"> | ReadonlySet<"file" | "chrome" | "chrome-extension"> | null | undefined;
  /** Let no request through but GET, HEAD and OPTIONS, and no WebSocket. */
  readOnly?: boolean | null | undefined;
  /** The least time between two navigations to one host. */
  minInterval?: number | string | null | undefined;
  /** The browser's proxy: http://[USER:PASSWORD@]HOST:PORT or socks5://HOST:PORT. */
  proxy?: string | URL | null | undefined;
  /** Reach this site without the proxy. */
  proxyBypass?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Let the agent type the values in this JSON file, which the model never sees. */
  secrets?: string | URL | null | undefined;
  /** Keep the evaluate action when secrets are loaded, though a script can read them. */
  allowEvaluate?: boolean | null | undefined;
  /** Ask before these actions run: risky with --profile or --cdp-url, else off. */
  approve?: "off" | "risky" | "all" | false | null | undefined;
  /** Also count a click as risky when its target's name matches this. */
  riskyPattern?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Remove this action from the schema and the prompt. */
  disableAction?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Put this folder's AGENTS.md, SOUL.md, USER.md and the like in the prompt. */
  context?: string | URL | null | undefined;
  /** The most characters to take from one context file. Default: 12000. */
  contextFileChars?: number | null | undefined;
  /** The most characters to take from all context files together. Default: 40000. */
  contextTotalChars?: number | null | undefined;
  /** Offer the skills in this folder, beside those in the home folder's skills/. */
  skills?: string | URL | ReadonlyArray<string | URL> | ReadonlySet<string | URL> | null | undefined;
  /** Have the model use this skill, even one that is hidden from it. */
  skill?: string | ReadonlyArray<string> | ReadonlySet<string> | null | undefined;
  /** Let the model recall and add to what earlier runs remembered. */
  memory?: boolean | null | undefined;
  /** The most tokens of remembered entries to put in the prompt. Default: 1000. */
  memoryTokens?: number | null | undefined;
  /** Let the model ask questions; auto means when somebody is there to answer. Default: auto. */
  clarify?: "auto" | "on" | "off" | boolean | null | undefined;
  /** Ask for a citation after each claim, check each, and list the sources. */
  cite?: boolean | null | undefined;
  /** The only sender whose tasks get secrets, saved logins, memory and private context. */
  owner?: string | null | undefined;
  /** Who sent the task. */
  sender?: string | null | undefined;
  /** Write the actions that ran as a flow, which replays with no model. */
  saveFlow?: string | URL | null | undefined;
  /** In a replay, hand a step whose target is lost to the model, and show the change. */
  heal?: boolean | null | undefined;
  /** Heal, and write the change back once the flow has passed. */
  update?: boolean | null | undefined;
  /** Offer the tools of the MCP servers in this JSON file's `mcpServers`. */
  mcpConfig?: string | URL | null | undefined;
  /** Keep no record of the run, so that it has no report and cannot be resumed. */
  noJournal?: boolean | null | undefined;
  /** As each run ends, remove those that are older than this, such as 30d, or the oldest past a size, such as 2GB. */
  journalKeep?: string | null | undefined;
  /** Pictures for the report: auto takes them while the model thinks, and always waits for one at each step. Default: auto. */
  journalScreenshots?: "auto" | "always" | "off" | false | null | undefined;
  /** The megabytes of pictures that the journal keeps; the oldest go first. Default: 500. */
  journalScreenshotsMb?: number | null | undefined;
  /** Where the journal, memory and workspaces are kept; by default tabwright/ in the XDG data folder. */
  home?: string | URL | null | undefined;
  /** The encoding of files that have no BOM and are not UTF-8, such as windows-1251. */
  encoding?: string | null | undefined;
}

export interface Locator {
  /** The name of an element with this role. */
  button?: Words;
  /** The name of an element with this role. */
  link?: Words;
  /** The name of an element with this role. */
  textbox?: Words;
  /** The name of an element with this role. */
  searchbox?: Words;
  /** The name of an element with this role. */
  checkbox?: Words;
  /** The name of an element with this role. */
  radio?: Words;
  /** The name of an element with this role. */
  combobox?: Words;
  /** The name of an element with this role. */
  listbox?: Words;
  /** The name of an element with this role. */
  option?: Words;
  /** The name of an element with this role. */
  menuitem?: Words;
  /** The name of an element with this role. */
  tab?: Words;
  /** The name of an element with this role. */
  heading?: Words;
  /** The name of an element with this role. */
  table?: Words;
  /** Its ARIA role. */
  role?: string;
  /** Its accessible name. */
  name?: Words;
  /** The label of a field, or of a value in a table or a description list. */
  label?: Words;
  /** The text that it shows. */
  text?: Words;
  /** One or more pieces of text in the table row, list item or card that it is in. */
  row?: Words | ReadonlyArray<Words>;
  /** The title or number of the column that has the first text of `row`. */
  column?: Words;
  /** The title of the column that it is in. */
  under?: Words;
  /** What the field holds. */
  value?: Words;
  /** The name or heading of one or more dialogs, forms, tables or sections around it. */
  within?: Words | ReadonlyArray<Words>;
  /** The title, name or address of the frame that it is in. */
  frame?: Words;
  /** A CSS selector, for an element that no words tell from others. */
  css?: string;
  /** Which of several matches, from 1. */
  nth?: number;
  /** How many matches there must be for `nth` to count. */
  of?: number;
}

export interface BuiltInActions {
  resize: { width: number; height: number };
  unstub: Record<string, never>;
  done: { text: string; success?: boolean; files_to_display?: ReadonlyArray<string> };
  click: { target?: Words | Locator; index?: number; coordinate_x?: number; coordinate_y?: number; at?: ReadonlyArray<number>; button?: "left" | "right" | "middle"; count?: number; modifiers?: ReadonlyArray<string> };
  hover: { target?: Words | Locator; index?: number; coordinate_x?: number; coordinate_y?: number; at?: ReadonlyArray<number> };
  drag: { target?: Words | Locator; index?: number; to_target?: Words | Locator; to_index?: number; by_x?: number; by_y?: number; hold?: number; path?: ReadonlyArray<ReadonlyArray<number>>; through?: ReadonlyArray<ReadonlyArray<number>> };
  scroll: { down?: boolean; pages?: number; target?: Words | Locator; index?: number; direction?: "up" | "down" | "left" | "right" };
  select_text: { text: string; target?: Words | Locator; index?: number };
  find_text: { text: string };
  dropdown_options: { target?: Words | Locator; index?: number };
  select_dropdown: { target?: Words | Locator; index?: number; text: string };
  upload_file: { target?: Words | Locator; index?: number; path?: string | URL; paths?: ReadonlyArray<string | URL> };
  dialog: { accept: boolean; text?: string };
  extract: { query: string; extract_links?: boolean; extract_images?: boolean; start_from_char?: number; already_collected?: ReadonlyArray<string> };
  input: { target?: Words | Locator; index?: number; text: string; clear?: boolean };
  send_keys: { keys: string };
  navigate: { url: string; new_tab?: boolean };
  search: { query: string; engine?: "duckduckgo" | "google" | "bing" };
  go_back: Record<string, never>;
  switch: { tab_id: string };
  close: { tab_id: string };
  wait: { seconds?: number; until?: string; gone?: boolean };
  call_page_tool: { name: string; input?: object };
  read_file: { file_name: string; start_line?: number; end_line?: number; start_from_char?: number; pattern?: string };
  search_page: { pattern: string; regex?: boolean; case_sensitive?: boolean; context_chars?: number; css_scope?: string; max_results?: number };
  find_elements: { selector: string; attributes?: ReadonlyArray<string>; max_results?: number; include_text?: boolean };
  evaluate: { code: string };
  screenshot: { file_name?: string; full_page?: boolean; target?: Words | Locator; index?: number };
  save_as_pdf: { file_name?: string; print_background?: boolean; landscape?: boolean; scale?: number; paper_format?: "Letter" | "Legal" | "A4" | "A3" | "Tabloid"; display_header_footer?: boolean; header_template?: string; footer_template?: string };
  write_file: { file_name: string; content: string; append?: boolean; trailing_newline?: boolean; leading_newline?: boolean };
  replace_file: { file_name: string; old_str: string; new_str: string };
  script: { code: string; vars?: object };
}

export interface Steps {
  /** Set the size of the page, in CSS pixels. */
  resize(width: number, height: number, options?: CallOptions): Promise<Outcome>;
  /** Remove every stub, so that requests reach the server again. */
  unstub(options?: CallOptions): Promise<Outcome>;
  /** Click an element. */
  click(options?: CallOptions & { target?: Target; coordinateX?: number; coordinateY?: number; at?: ReadonlyArray<number>; button?: "left" | "right" | "middle"; count?: number; modifiers?: ReadonlyArray<string> }): Promise<Outcome>;
  /** Click an element. */
  click(target: Target, options?: CallOptions & { coordinateX?: number; coordinateY?: number; at?: ReadonlyArray<number>; button?: "left" | "right" | "middle"; count?: number; modifiers?: ReadonlyArray<string> }): Promise<Outcome>;
  /** Rest the mouse on it. */
  hover(options?: CallOptions & { target?: Target; coordinateX?: number; coordinateY?: number; at?: ReadonlyArray<number> }): Promise<Outcome>;
  /** Rest the mouse on it. */
  hover(target: Target, options?: CallOptions & { coordinateX?: number; coordinateY?: number; at?: ReadonlyArray<number> }): Promise<Outcome>;
  /** Drag an element onto another, or by so many pixels. */
  drag(options?: CallOptions & { target?: Target; toTarget?: Target; byX?: number; byY?: number; hold?: number; path?: ReadonlyArray<ReadonlyArray<number>>; through?: ReadonlyArray<ReadonlyArray<number>> }): Promise<Outcome>;
  /** Drag an element onto another, or by so many pixels. */
  drag(target: Target, options?: CallOptions & { toTarget?: Target; byX?: number; byY?: number; hold?: number; path?: ReadonlyArray<ReadonlyArray<number>>; through?: ReadonlyArray<ReadonlyArray<number>> }): Promise<Outcome>;
  /** Drag an element onto another, or by so many pixels. */
  drag(target: Target, toTarget: Target, options?: CallOptions & { byX?: number; byY?: number; hold?: number; path?: ReadonlyArray<ReadonlyArray<number>>; through?: ReadonlyArray<ReadonlyArray<number>> }): Promise<Outcome>;
  /** Scroll the page or a container. */
  scroll(options?: CallOptions & { down?: boolean; pages?: number; target?: Target; direction?: "up" | "down" | "left" | "right" }): Promise<Outcome>;
  /** Scroll the page or a container. */
  scroll(down: boolean, options?: CallOptions & { pages?: number; target?: Target; direction?: "up" | "down" | "left" | "right" }): Promise<Outcome>;
  /** Select these words. */
  selectText(text: string, options?: CallOptions & { target?: Target }): Promise<Outcome>;
  /** Scroll to where this text is. */
  findText(text: string, options?: CallOptions): Promise<Outcome>;
  /** List a dropdown's options. */
  dropdownOptions(target: Target, options?: CallOptions): Promise<Outcome>;
  /** Choose an option of a dropdown or autocomplete. */
  selectDropdown(target: Target, text: string, options?: CallOptions): Promise<Outcome>;
  /** Give files to a file input or upload button. */
  uploadFile(target: Target, options?: CallOptions & { path?: string | URL; paths?: ReadonlyArray<string | URL> }): Promise<Outcome>;
  /** Give files to a file input or upload button. */
  uploadFile(target: Target, path: string | URL, options?: CallOptions & { paths?: ReadonlyArray<string | URL> }): Promise<Outcome>;
  /** Answer the open confirm or prompt. */
  dialog(accept: boolean, options?: CallOptions & { text?: string }): Promise<Outcome>;
  /** Type into a field, in place of its text. */
  input(target: Target, text: string, options?: CallOptions & { clear?: boolean }): Promise<Outcome>;
  /** Press a key (Enter) or chord (Control+a), or type at the caret. */
  sendKeys(keys: string, options?: CallOptions): Promise<Outcome>;
  /** Open a URL. */
  navigate(url: string, options?: CallOptions & { newTab?: boolean }): Promise<Outcome>;
  /** Search the web in this tab. */
  search(query: string, options?: CallOptions & { engine?: "duckduckgo" | "google" | "bing" }): Promise<Outcome>;
  /** Return to the previous page. */
  goBack(options?: CallOptions): Promise<Outcome>;
  /** Focus another tab. */
  switchTab(tabId: string, options?: CallOptions): Promise<Outcome>;
  /** Close a tab. */
  closeTab(tabId: string, options?: CallOptions): Promise<Outcome>;
  /** Wait for slow work, or until a text appears. Other actions already wait. */
  wait(options?: CallOptions & { seconds?: number; until?: string; gone?: boolean }): Promise<Outcome>;
  /** Wait for slow work, or until a text appears. Other actions already wait. */
  wait(seconds: number, options?: CallOptions & { until?: string; gone?: boolean }): Promise<Outcome>;
  /** Call a tool that the page lists on a |TOOL| line. What it returns is the page's text. */
  callPageTool(name: string, options?: CallOptions & { input?: object }): Promise<Outcome>;
  /** Read a text file, PDF or image. */
  readFile(fileName: string, options?: CallOptions & { startLine?: number; endLine?: number; startFromChar?: number; pattern?: string }): Promise<Outcome>;
  /** Find text anywhere on the page. */
  searchPage(pattern: string, options?: CallOptions & { regex?: boolean; caseSensitive?: boolean; contextChars?: number; cssScope?: string; maxResults?: number }): Promise<Outcome>;
  /** List what a CSS selector matches. */
  findElements(selector: string, options?: CallOptions & { attributes?: ReadonlyArray<string>; maxResults?: number; includeText?: boolean }): Promise<Outcome>;
  /** Run JavaScript in the page. A last resort. */
  evaluate(code: string, options?: CallOptions): Promise<Outcome>;
  /** Save the page as a PDF. */
  saveAsPdf(options?: CallOptions & { fileName?: string; printBackground?: boolean; landscape?: boolean; scale?: number; paperFormat?: "Letter" | "Legal" | "A4" | "A3" | "Tabloid"; displayHeaderFooter?: boolean; headerTemplate?: string; footerTemplate?: string }): Promise<Outcome>;
  /** Save the page as a PDF. */
  saveAsPdf(fileName: string, options?: CallOptions & { printBackground?: boolean; landscape?: boolean; scale?: number; paperFormat?: "Letter" | "Legal" | "A4" | "A3" | "Tabloid"; displayHeaderFooter?: boolean; headerTemplate?: string; footerTemplate?: string }): Promise<Outcome>;
  /** Write a text file. */
  writeFile(fileName: string, content: string, options?: CallOptions & { append?: boolean; trailingNewline?: boolean; leadingNewline?: boolean }): Promise<Outcome>;
  /** Replace text in a file. */
  replaceFile(fileName: string, oldStr: string, newStr: string, options?: CallOptions): Promise<Outcome>;
  /** Run async JavaScript outside the page. Await each call; failures throw. Every action is a function (parameters in order, then {options}; switch_tab) that gives {text, content}. A target T is an index, an exact name or {button|link|label|text|role|css, name, row, within, nth from 1}, with strings or /regex/. Also: text(T?) (of an open confirm too), exists(T), all(T) -> [{index, text, href, enabled, checked}], rows(T?) -> [{Column: text}], page(T?), url(), expect(text|{url}|{not}|{element: T, value|checked|count}), save(path, rows, {append}), and `state`, which lasts. You get what it returns or logs. */
  script(code: string, options?: CallOptions & { vars?: object }): Promise<Outcome>;
}
