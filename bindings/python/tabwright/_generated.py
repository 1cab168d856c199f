"""Written by scripts/generate-bindings from the tables of options and actions. Do not edit."""

from collections.abc import Mapping, Sequence, Set
from datetime import timedelta
from typing import Any, Generic, Literal, Required, TypedDict, TypeVar

from ._outcomes import Match
from ._values import Path, Words

Step = TypeVar("Step")


class TaskOptions(TypedDict, total=False):
    max_steps: int | None
    """The most steps for a task; the last one can only finish. Default: 100."""
    max_failures: int | None
    """Give up after this many failed steps in a row. Default: 5."""
    timeout: float | str | timedelta | None
    """Stop a task after this long, with its partial result; 0 for no limit."""
    max_cost: float | None
    """Stop once the model has cost this much; 0 for no limit."""
    max_tokens: int | None
    """Stop once the model has read and written this many tokens; 0 for no limit."""
    var: str | Sequence[str] | Set[str] | Mapping[str, Any] | None
    """Set a flow's variable; in a run that is saved or reused, the value becomes a parameter."""
    reuse: bool | None
    """Keep a task's first success as a flow, and replay that in place of the model."""


class Options(TaskOptions, total=False):
    grounding: Literal["flag", "strict", "off"] | Literal[False] | None
    """List the answer's numbers, emails and URLs that were never seen; strict also fails. Default: flag."""
    judge: bool | None
    """Have a second model call check the answer against what happened."""
    subagents: int | None
    """Let the agent run up to this many subagents at once. Default: 0."""
    subagent_depth: int | None
    """How many levels of subagents there may be. Default: 1."""
    provider: Literal["openai", "anthropic", "google", "azure", "browser-use", "openrouter", "deepseek", "groq", "dashscope", "ark", "bedrock", "vertex", "ollama", "llama.cpp", "vllm", "lmstudio"] | None
    """Who serves the model; by default, the first whose key is set."""
    model: str | None
    """The model; each hosted provider has a default."""
    base_url: str | None
    """The provider's address, for a gateway or a local server."""
    temperature: float | None
    """The sampling temperature, for models that take one."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None
    """How hard a reasoning model thinks."""
    model_field: str | Sequence[str] | Set[str] | Mapping[str, Any] | None
    """Set a field of each request to JSON or text; a.b reaches inside, null removes."""
    model_header: str | Sequence[str] | Set[str] | Mapping[str, Any] | None
    """Send this HTTP header to the provider."""
    model_timeout: float | str | timedelta | None
    """The longest wait for one reply; 0 for no limit. Default: 5m."""
    fallback_model: str | None
    """Switch to this model for good when the first is missing or keeps failing."""
    extract_model: str | None
    """A cheaper model for the extract action."""
    embedding_model: str | None
    """Search memory by meaning too, with this model."""
    embedding_url: str | None
    """An OpenAI-compatible server for embeddings, in place of the provider."""
    context_window: int | None
    """The model's window, where its name does not tell."""
    prices: Path | None
    """A JSON file of dollars per million tokens, which beats the built-in prices."""
    url: str | None
    """Open this page first."""
    workspace: Path | None
    """Keep files and downloads here, in place of a new folder under the home."""
    allow_file: Path | Sequence[Path] | Set[Path] | None
    """Let the agent read and upload this file, or the files in this folder."""
    max_actions: int | None
    """Run at most this many actions in a step. Default: 5."""
    vision: Literal["on", "off", "auto"] | bool | None
    """Show the model a screenshot at every step, never, or when it asks for one. Default: auto."""
    search_url: str | None
    """Send searches to this address, with the words in place of {query}."""
    headed: bool | None
    """Show the browser's window."""
    viewport: str | None
    """The size of a page, in CSS pixels. Default: 1280x720."""
    profile: Path | None
    """Keep the browser's profile, with its logins, in this folder."""
    cdp_url: str | None
    """Attach to a running browser at this http, ws or wss address."""
    tab: str | None
    """With --cdp-url, take over the open tab that has this in its address or title, and leave it open."""
    no_sandbox: bool | None
    """Turn off the browser's sandbox, as some containers need; it is off for root."""
    browser_arg: str | Sequence[str] | Set[str] | None
    """Pass one more flag to the browser."""
    browser_timeout: float | str | timedelta | None
    """How long the browser may leave us unanswered before it counts as lost. Default: 15s."""
    max_tabs: int | None
    """The most tabs that one agent may have open. Default: 30."""
    max_download_mb: int | None
    """The largest download, in MiB. Default: 1024."""
    flash: bool | None
    """Ask the model for a note and actions only, with no reasoning or plan."""
    no_thinking: bool | None
    """Leave the thinking field out of the model's replies."""
    prompt: str | None
    """Use this one of the eight system prompts, such as system_prompt_flash."""
    prompt_mode: Literal["full", "minimal", "none"] | None
    """How much of the system prompt to send. Default: full."""
    system_file: Path | None
    """Replace the built-in system prompt with this file's text."""
    extend_system: str | None
    """Add this text to the system prompt."""
    allow_prompt_hooks: bool | None
    """Let an embedding program's before_prompt_build hook add to the system prompt."""
    storage_state: Path | None
    """Start with the logins in this storage-state file or cookies.txt."""
    save_storage_state: Path | bool | None
    """Write cookies and local storage when the run ends: to FILE, or else back to the --storage-state file."""
    http_credentials: str | Sequence[str] | Set[str] | None
    """Answer this site's HTTP authentication, and no other's."""
    extra_header: str | Sequence[str] | Set[str] | None
    """Add a header to the browser's requests: to one site's, or to all."""
    trust_host: str | Sequence[str] | Set[str] | None
    """Accept this host's own certificate, though no authority signed it."""
    user_agent: str | None
    """The browser's user agent."""
    locale: str | None
    """The browser's language and formats, such as de-DE."""
    timezone: str | None
    """The browser's time zone, such as Europe/Berlin."""
    geolocation: str | None
    """The position that pages are given."""
    permission: str | Sequence[str] | Set[str] | None
    """Grant pages a permission, such as notifications or clipboard-read."""
    device_scale: float | None
    """Device pixels for each CSS pixel. Default: 1."""
    touch: bool | None
    """Tell pages that the screen takes touch."""
    allow_domain: str | Sequence[str] | Set[str] | None
    """Reach only these sites: example.com or *.example.com, with optional scheme and port."""
    deny_domain: str | Sequence[str] | Set[str] | None
    """Never reach this site, even if it is allowed."""
    allow_resource_domain: str | Sequence[str] | Set[str] | None
    """Let allowed pages load from this site (* for all), though no tab may go there."""
    allow_scheme: Literal["file", "chrome", "chrome-extension"] | Sequence[Literal["file", "chrome", "chrome-extension"]] | Set[Literal["file", "chrome", "chrome-extension"]] | None
    """Let tabs open addresses of this kind; file opens every file that you can read."""
    read_only: bool | None
    """Let no request through but GET, HEAD and OPTIONS, and no WebSocket."""
    min_interval: float | str | timedelta | None
    """The least time between two navigations to one host."""
    proxy: str | None
    """The browser's proxy: http://[USER:PASSWORD@]HOST:PORT or socks5://HOST:PORT."""
    proxy_bypass: str | Sequence[str] | Set[str] | None
    """Reach this site without the proxy."""
    secrets: Path | None
    """Let the agent type the values in this JSON file, which the model never sees."""
    allow_evaluate: bool | None
    """Keep the evaluate action when secrets are loaded, though a script can read them."""
    approve: Literal["off", "risky", "all"] | Literal[False] | None
    """Ask before these actions run: risky with --profile or --cdp-url, else off."""
    risky_pattern: str | Sequence[str] | Set[str] | None
    """Also count a click as risky when its target's name matches this."""
    disable_action: str | Sequence[str] | Set[str] | None
    """Remove this action from the schema and the prompt."""
    context: Path | None
    """Put this folder's AGENTS.md, SOUL.md, USER.md and the like in the prompt."""
    context_file_chars: int | None
    """The most characters to take from one context file. Default: 12000."""
    context_total_chars: int | None
    """The most characters to take from all context files together. Default: 40000."""
    skills: Path | Sequence[Path] | Set[Path] | None
    """Offer the skills in this folder, beside those in the home folder's skills/."""
    skill: str | Sequence[str] | Set[str] | None
    """Have the model use this skill, even one that is hidden from it."""
    memory: bool | None
    """Let the model recall and add to what earlier runs remembered."""
    memory_tokens: int | None
    """The most tokens of remembered entries to put in the prompt. Default: 1000."""
    clarify: Literal["auto", "on", "off"] | bool | None
    """Let the model ask questions; auto means when somebody is there to answer. Default: auto."""
    cite: bool | None
    """Ask for a citation after each claim, check each, and list the sources."""
    owner: str | None
    """The only sender whose tasks get secrets, saved logins, memory and private context."""
    sender: str | None
    """Who sent the task."""
    save_flow: Path | None
    """Write the actions that ran as a flow, which replays with no model."""
    heal: bool | None
    """In a replay, hand a step whose target is lost to the model, and show the change."""
    update: bool | None
    """Heal, and write the change back once the flow has passed."""
    mcp_config: Path | None
    """Offer the tools of the MCP servers in this JSON file's `mcpServers`."""
    no_journal: bool | None
    """Keep no record of the run, so that it has no report and cannot be resumed."""
    journal_keep: str | None
    """As each run ends, remove those that are older than this, such as 30d, or the oldest past a size, such as
    2GB."""
    journal_screenshots: Literal["auto", "always", "off"] | Literal[False] | None
    """Pictures for the report: auto takes them while the model thinks, and always waits for one at each step.
    Default: auto."""
    journal_screenshots_mb: int | None
    """The megabytes of pictures that the journal keeps; the oldest go first. Default: 500."""
    home: Path | None
    """Where the journal, memory and workspaces are kept; by default tabwright/ in the XDG data folder."""
    encoding: str | None
    """The encoding of files that have no BOM and are not UTF-8, such as windows-1251."""


class Locator(TypedDict, total=False):
    button: Words
    link: Words
    textbox: Words
    searchbox: Words
    checkbox: Words
    radio: Words
    combobox: Words
    listbox: Words
    option: Words
    menuitem: Words
    tab: Words
    heading: Words
    table: Words
    role: str
    name: Words
    label: Words
    text: Words
    row: Words | Sequence[Words]
    column: Words
    under: Words
    value: Words
    within: Words | Sequence[Words]
    frame: Words
    css: str
    nth: int
    of: int


Target = int | Words | Locator | Match


class _Resize(TypedDict, total=False):
    width: Required[int]
    height: Required[int]


class _Unstub(TypedDict, total=False):
    pass


class _Done(TypedDict, total=False):
    text: Required[str]
    success: bool
    files_to_display: Sequence[str]


class _Click(TypedDict, total=False):
    target: Words | Locator
    index: int
    coordinate_x: int
    coordinate_y: int
    at: Sequence[float]
    button: Literal["left", "right", "middle"]
    count: int
    modifiers: Sequence[str]


class _Hover(TypedDict, total=False):
    target: Words | Locator
    index: int
    coordinate_x: int
    coordinate_y: int
    at: Sequence[float]


class _Drag(TypedDict, total=False):
    target: Words | Locator
    index: int
    to_target: Words | Locator
    to_index: int
    by_x: int
    by_y: int
    hold: float
    path: Sequence[Sequence[float]]
    through: Sequence[Sequence[float]]


class _Scroll(TypedDict, total=False):
    down: bool
    pages: float
    target: Words | Locator
    index: int
    direction: Literal["up", "down", "left", "right"]


class _SelectText(TypedDict, total=False):
    text: Required[str]
    target: Words | Locator
    index: int


class _FindText(TypedDict, total=False):
    text: Required[str]


class _DropdownOptions(TypedDict, total=False):
    target: Words | Locator
    index: int


class _SelectDropdown(TypedDict, total=False):
    target: Words | Locator
    index: int
    text: Required[str]


class _UploadFile(TypedDict, total=False):
    target: Words | Locator
    index: int
    path: Path
    paths: Sequence[Path]


class _Dialog(TypedDict, total=False):
    accept: Required[bool]
    text: str


class _Extract(TypedDict, total=False):
    query: Required[str]
    extract_links: bool
    extract_images: bool
    start_from_char: int
    already_collected: Sequence[str]


class _Input(TypedDict, total=False):
    target: Words | Locator
    index: int
    text: Required[str]
    clear: bool


class _SendKeys(TypedDict, total=False):
    keys: Required[str]


class _Navigate(TypedDict, total=False):
    url: Required[str]
    new_tab: bool


class _Search(TypedDict, total=False):
    query: Required[str]
    engine: Literal["duckduckgo", "google", "bing"]


class _GoBack(TypedDict, total=False):
    pass


class _Switch(TypedDict, total=False):
    tab_id: Required[str]


class _Close(TypedDict, total=False):
    tab_id: Required[str]


class _Wait(TypedDict, total=False):
    seconds: float
    until: str
    gone: bool


class _CallPageTool(TypedDict, total=False):
    name: Required[str]
    input: Mapping[str, Any]


class _ReadFile(TypedDict, total=False):
    file_name: Required[str]
    start_line: int
    end_line: int
    start_from_char: int
    pattern: str


class _SearchPage(TypedDict, total=False):
    pattern: Required[str]
    regex: bool
    case_sensitive: bool
    context_chars: int
    css_scope: str
    max_results: int


class _FindElements(TypedDict, total=False):
    selector: Required[str]
    attributes: Sequence[str]
    max_results: int
    include_text: bool


class _Evaluate(TypedDict, total=False):
    code: Required[str]


class _Screenshot(TypedDict, total=False):
    file_name: str
    full_page: bool
    target: Words | Locator
    index: int


class _SaveAsPdf(TypedDict, total=False):
    file_name: str
    print_background: bool
    landscape: bool
    scale: float
    paper_format: Literal["Letter", "Legal", "A4", "A3", "Tabloid"]
    display_header_footer: bool
    header_template: str
    footer_template: str


class _WriteFile(TypedDict, total=False):
    file_name: Required[str]
    content: Required[str]
    append: bool
    trailing_newline: bool
    leading_newline: bool


class _ReplaceFile(TypedDict, total=False):
    file_name: Required[str]
    old_str: Required[str]
    new_str: Required[str]


class _Script(TypedDict, total=False):
    code: Required[str]
    vars: Mapping[str, Any]


class Action(TypedDict, total=False):
    resize: _Resize
    unstub: _Unstub
    done: _Done
    click: _Click
    hover: _Hover
    drag: _Drag
    scroll: _Scroll
    select_text: _SelectText
    find_text: _FindText
    dropdown_options: _DropdownOptions
    select_dropdown: _SelectDropdown
    upload_file: _UploadFile
    dialog: _Dialog
    extract: _Extract
    input: _Input
    send_keys: _SendKeys
    navigate: _Navigate
    search: _Search
    go_back: _GoBack
    switch: _Switch
    close: _Close
    wait: _Wait
    call_page_tool: _CallPageTool
    read_file: _ReadFile
    search_page: _SearchPage
    find_elements: _FindElements
    evaluate: _Evaluate
    screenshot: _Screenshot
    save_as_pdf: _SaveAsPdf
    write_file: _WriteFile
    replace_file: _ReplaceFile
    script: _Script


class Steps(Generic[Step]):
    def _call_action(self, name: str, arguments: Mapping[str, Any]) -> Step:
        raise NotImplementedError

    def resize(
        self,
        width: int,
        height: int,
    ) -> Step:
        """Set the size of the page, in CSS pixels."""
        return self._call_action("resize", locals())

    def unstub(
        self,
    ) -> Step:
        """Remove every stub, so that requests reach the server again."""
        return self._call_action("unstub", locals())

    def click(
        self,
        target: Target | None = None,
        *,
        coordinate_x: int | None = None,
        coordinate_y: int | None = None,
        at: Sequence[float] | None = None,
        button: Literal["left", "right", "middle"] | None = None,
        count: int | None = None,
        modifiers: Sequence[str] | None = None,
    ) -> Step:
        """Click an element."""
        return self._call_action("click", locals())

    def hover(
        self,
        target: Target | None = None,
        *,
        coordinate_x: int | None = None,
        coordinate_y: int | None = None,
        at: Sequence[float] | None = None,
    ) -> Step:
        """Rest the mouse on it."""
        return self._call_action("hover", locals())

    def drag(
        self,
        target: Target | None = None,
        to_target: Target | None = None,
        *,
        by_x: int | None = None,
        by_y: int | None = None,
        hold: float | None = None,
        path: Sequence[Sequence[float]] | None = None,
        through: Sequence[Sequence[float]] | None = None,
    ) -> Step:
        """Drag an element onto another, or by so many pixels."""
        return self._call_action("drag", locals())

    def scroll(
        self,
        down: bool | None = None,
        *,
        pages: float | None = None,
        target: Target | None = None,
        direction: Literal["up", "down", "left", "right"] | None = None,
    ) -> Step:
        """Scroll the page or a container."""
        return self._call_action("scroll", locals())

    def select_text(
        self,
        text: str,
        *,
        target: Target | None = None,
    ) -> Step:
        """Select these words."""
        return self._call_action("select_text", locals())

    def find_text(
        self,
        text: str,
    ) -> Step:
        """Scroll to where this text is."""
        return self._call_action("find_text", locals())

    def dropdown_options(
        self,
        target: Target,
    ) -> Step:
        """List a dropdown's options."""
        return self._call_action("dropdown_options", locals())

    def select_dropdown(
        self,
        target: Target,
        text: str,
    ) -> Step:
        """Choose an option of a dropdown or autocomplete."""
        return self._call_action("select_dropdown", locals())

    def upload_file(
        self,
        target: Target,
        path: Path | None = None,
        *,
        paths: Sequence[Path] | None = None,
    ) -> Step:
        """Give files to a file input or upload button."""
        return self._call_action("upload_file", locals())

    def dialog(
        self,
        accept: bool,
        *,
        text: str | None = None,
    ) -> Step:
        """Answer the open confirm or prompt."""
        return self._call_action("dialog", locals())

    def input(
        self,
        target: Target,
        text: str,
        *,
        clear: bool | None = None,
    ) -> Step:
        """Type into a field, in place of its text."""
        return self._call_action("input", locals())

    def send_keys(
        self,
        keys: str,
    ) -> Step:
        """Press a key (Enter) or chord (Control+a), or type at the caret."""
        return self._call_action("send_keys", locals())

    def navigate(
        self,
        url: str,
        *,
        new_tab: bool | None = None,
    ) -> Step:
        """Open a URL."""
        return self._call_action("navigate", locals())

    def search(
        self,
        query: str,
        *,
        engine: Literal["duckduckgo", "google", "bing"] | None = None,
    ) -> Step:
        """Search the web in this tab."""
        return self._call_action("search", locals())

    def go_back(
        self,
    ) -> Step:
        """Return to the previous page."""
        return self._call_action("go_back", locals())

    def switch_tab(
        self,
        tab_id: str,
    ) -> Step:
        """Focus another tab."""
        return self._call_action("switch", locals())

    def close_tab(
        self,
        tab_id: str,
    ) -> Step:
        """Close a tab."""
        return self._call_action("close", locals())

    def wait(
        self,
        seconds: float | None = None,
        *,
        until: str | None = None,
        gone: bool | None = None,
    ) -> Step:
        """Wait for slow work, or until a text appears. Other actions already wait."""
        return self._call_action("wait", locals())

    def call_page_tool(
        self,
        name: str,
        *,
        input: Mapping[str, Any] | None = None,
    ) -> Step:
        """Call a tool that the page lists on a |TOOL| line. What it returns is the page's text."""
        return self._call_action("call_page_tool", locals())

    def read_file(
        self,
        file_name: str,
        *,
        start_line: int | None = None,
        end_line: int | None = None,
        start_from_char: int | None = None,
        pattern: str | None = None,
    ) -> Step:
        """Read a text file, PDF or image."""
        return self._call_action("read_file", locals())

    def search_page(
        self,
        pattern: str,
        *,
        regex: bool | None = None,
        case_sensitive: bool | None = None,
        context_chars: int | None = None,
        css_scope: str | None = None,
        max_results: int | None = None,
    ) -> Step:
        """Find text anywhere on the page."""
        return self._call_action("search_page", locals())

    def find_elements(
        self,
        selector: str,
        *,
        attributes: Sequence[str] | None = None,
        max_results: int | None = None,
        include_text: bool | None = None,
    ) -> Step:
        """List what a CSS selector matches."""
        return self._call_action("find_elements", locals())

    def evaluate(
        self,
        code: str,
    ) -> Step:
        """Run JavaScript in the page. A last resort."""
        return self._call_action("evaluate", locals())

    def save_as_pdf(
        self,
        file_name: str | None = None,
        *,
        print_background: bool | None = None,
        landscape: bool | None = None,
        scale: float | None = None,
        paper_format: Literal["Letter", "Legal", "A4", "A3", "Tabloid"] | None = None,
        display_header_footer: bool | None = None,
        header_template: str | None = None,
        footer_template: str | None = None,
    ) -> Step:
        """Save the page as a PDF."""
        return self._call_action("save_as_pdf", locals())

    def write_file(
        self,
        file_name: str,
        content: str,
        *,
        append: bool | None = None,
        trailing_newline: bool | None = None,
        leading_newline: bool | None = None,
    ) -> Step:
        """Write a text file."""
        return self._call_action("write_file", locals())

    def replace_file(
        self,
        file_name: str,
        old_str: str,
        new_str: str,
    ) -> Step:
        """Replace text in a file."""
        return self._call_action("replace_file", locals())

    def script(
        self,
        code: str,
        *,
        vars: Mapping[str, Any] | None = None,
    ) -> Step:
        """Run async JavaScript outside the page. Await each call; failures throw. Every action is a function
        (parameters in order, then {options}; switch_tab) that gives {text, content}. A target T is an index, an
        exact name or {button|link|label|text|role|css, name, row, within, nth from 1}, with strings or /regex/.
        Also: text(T?) (of an open confirm too), exists(T), all(T) -> [{index, text, href, enabled, checked}],
        rows(T?) -> [{Column: text}], page(T?), url(), expect(text|{url}|{not}|{element: T,
        value|checked|count}), save(path, rows, {append}), and `state`, which lasts. You get what it returns or
        logs."""
        return self._call_action("script", locals())
