/* The keyboard: a US layout, chords, and the send_keys action. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "browser/page/internal.h"

enum { MAX_KEY_SIZE = 24 };

typedef struct {
    const char *key;
    int number;
    int modifier;
    const char *aliases; /* each between spaces */
    const char *code;    /* NULL if it is the key's name */
    const char *text;
} named_key;

static const named_key named_keys[] = {
    {"Enter", 13, 0, " return ", NULL, "\r"},
    {"Tab", 9},
    {"Escape", 27, 0, " esc "},
    {"Backspace", 8},
    {"Delete", 46, 0, " del "},
    {"Insert", 45},
    {" ", 32, 0, " space spacebar ", "Space", " "},
    {"ArrowLeft", 37, 0, " left "},
    {"ArrowUp", 38, 0, " up "},
    {"ArrowRight", 39, 0, " right "},
    {"ArrowDown", 40, 0, " down "},
    {"PageUp", 33, 0, " pgup page_up "},
    {"PageDown", 34, 0, " pgdn page_down "},
    {"End", 35},
    {"Home", 36},
    {"ContextMenu", 93},
    {"CapsLock", 20},
    {"F1", 112},
    {"F2", 113},
    {"F3", 114},
    {"F4", 115},
    {"F5", 116},
    {"F6", 117},
    {"F7", 118},
    {"F8", 119},
    {"F9", 120},
    {"F10", 121},
    {"F11", 122},
    {"F12", 123},
    {"Control", 17, TW_KEY_CONTROL, " ctrl controlormeta ", "ControlLeft"},
    {"Alt", 18, TW_KEY_ALT, " option ", "AltLeft"},
    {"Shift", 16, TW_KEY_SHIFT, NULL, "ShiftLeft"},
    {"Meta", 91, TW_KEY_META, " cmd command super win ", "MetaLeft"},
};

static const struct {
    char plain, shifted;
    int number;
    const char *code;
} symbol_keys[] = {
    {'`', '~', 192, "Backquote"},   {'-', '_', 189, "Minus"},        {'=', '+', 187, "Equal"},
    {'[', '{', 219, "BracketLeft"}, {']', '}', 221, "BracketRight"}, {'\\', '|', 220, "Backslash"},
    {';', ':', 186, "Semicolon"},   {'\'', '"', 222, "Quote"},       {',', '<', 188, "Comma"},
    {'.', '>', 190, "Period"},      {'/', '?', 191, "Slash"},        {'0', ')', 48, "Digit0"},
    {'1', '!', 49, "Digit1"},       {'2', '@', 50, "Digit2"},        {'3', '#', 51, "Digit3"},
    {'4', '$', 52, "Digit4"},       {'5', '%', 53, "Digit5"},        {'6', '^', 54, "Digit6"},
    {'7', '&', 55, "Digit7"},       {'8', '*', 56, "Digit8"},        {'9', '(', 57, "Digit9"},
};

static const named_key *find_named(const char *name)
{
    char spaced[MAX_KEY_SIZE + 2];
    snprintf(spaced, sizeof spaced, " %s ", name);
    for (const named_key *key = named_keys; key < named_keys + TW_COUNT(named_keys); key++)
        if (tw_str_equal_nocase(key->key, name) ||
            (key->aliases && !strchr(name, ' ') && tw_str_find_nocase(key->aliases, spaced)))
            return key;
    return NULL;
}

typedef struct {
    char key[MAX_KEY_SIZE];
    char code[MAX_KEY_SIZE];
    const char *text;
    int number;
    int modifiers;
} stroke;

static void describe_character(const char *character, stroke *out)
{
    char c = character[0];
    bool shift = out->modifiers & TW_KEY_SHIFT;
    snprintf(out->key, sizeof out->key, "%s", character);
    out->text = out->key;
    if (tw_is_alpha(c)) {
        out->number = tw_to_lower(c) - 'a' + 'A';
        snprintf(out->code, sizeof out->code, "Key%c", out->number);
        /* Control+A means the key, not its capital. */
        if (out->modifiers)
            out->key[0] = (char)(shift ? out->number : tw_to_lower(c));
        else if (c == out->number)
            out->modifiers = TW_KEY_SHIFT;
    }
    for (size_t i = 0; i < TW_COUNT(symbol_keys); i++) {
        if (c != symbol_keys[i].plain && c != symbol_keys[i].shifted)
            continue;
        out->number = symbol_keys[i].number;
        snprintf(out->code, sizeof out->code, "%s", symbol_keys[i].code);
        if (shift || c == symbol_keys[i].shifted) {
            out->key[0] = symbol_keys[i].shifted;
            out->modifiers |= TW_KEY_SHIFT;
        }
    }
}

static void describe_key(const char *key, int modifiers, stroke *out)
{
    const named_key *named = find_named(key);
    *out = (stroke){.modifiers = modifiers};
    if (named) {
        snprintf(out->key, sizeof out->key, "%s", named->key);
        snprintf(out->code, sizeof out->code, "%s", named->code ? named->code : named->key);
        out->text = named->text;
        out->number = named->number;
    } else {
        describe_character(key, out);
    }
    if (modifiers & ~TW_KEY_SHIFT)
        out->text = NULL;
}

static void send_stroke(tw_input *input, const stroke *key, bool down, const char *command)
{
    const char *type = !down ? "keyUp" : key->text ? "keyDown" : "rawKeyDown";
    tw_input_add(input, "Input.dispatchKeyEvent",
                 tw_json("{type:%s, key:%s, code:%s, text:%s, windowsVirtualKeyCode:%d,"
                         " modifiers:%d, commands:%o}",
                         type, key->key, key->code, down ? key->text : NULL, key->number,
                         key->modifiers, command ? tw_json("[%s]", command) : tw_json("[]")));
}

typedef struct {
    int modifiers;
    char key[MAX_KEY_SIZE];
    bool known;
    bool is_either; /* written with ControlOrMeta */
} chord;

/* What Control does with these keys, and how a Mac writes the same. The browser is told the
 * command, since on macOS it leaves them to the system. */
typedef struct {
    const char *key, *mac_key;
    int mac_modifier;
    const char *command, *shifted_command;
} editing_chord;

static const editing_chord editing_chords[] = {
    {"a", "a", TW_KEY_META, "selectAll"},
    {"c", "c", TW_KEY_META, "copy"},
    {"x", "x", TW_KEY_META, "cut"},
    {"v", "v", TW_KEY_META, "paste", "pasteAndMatchStyle"},
    {"z", "z", TW_KEY_META, "undo", "redo"},
    {"y", "y", TW_KEY_META, "redo"},
    {"b", "b", TW_KEY_META, "toggleBold"},
    {"i", "i", TW_KEY_META, "toggleItalic"},
    {"u", "u", TW_KEY_META, "toggleUnderline"},
    {"Home", "ArrowUp", TW_KEY_META, "moveToBeginningOfDocument",
     "moveToBeginningOfDocumentAndModifySelection"},
    {"End", "ArrowDown", TW_KEY_META, "moveToEndOfDocument",
     "moveToEndOfDocumentAndModifySelection"},
    {"ArrowLeft", "ArrowLeft", TW_KEY_ALT, "moveWordLeft", "moveWordLeftAndModifySelection"},
    {"ArrowRight", "ArrowRight", TW_KEY_ALT, "moveWordRight", "moveWordRightAndModifySelection"},
    {"Backspace", "Backspace", TW_KEY_ALT, "deleteWordBackward"},
    {"Delete", "Delete", TW_KEY_ALT, "deleteWordForward"},
};

int tw_meta_for_control(int modifiers)
{
    return modifiers & TW_KEY_CONTROL ? (modifiers & ~TW_KEY_CONTROL) | TW_KEY_META : modifiers;
}

/* Rewrites the chord for the browser's system. Returns its editing command, or NULL. */
static const char *adapt_chord(const tw_input *input, chord *pressed)
{
    int shift = pressed->modifiers & TW_KEY_SHIFT, held = pressed->modifiers & ~TW_KEY_SHIFT;
    if (!held)
        return NULL;
    bool on_mac = tw_tab_is_on_mac(input->tab);
    const named_key *named = find_named(pressed->key);
    const char *key = named ? named->key : pressed->key;
    for (size_t i = 0; i < TW_COUNT(editing_chords); i++) {
        const editing_chord *edit = &editing_chords[i];
        /* Meta with a letter works on every system. */
        bool as_on_mac = (on_mac || !named) && held == edit->mac_modifier &&
                         tw_str_equal_nocase(key, edit->mac_key);
        if (!as_on_mac && !(held == TW_KEY_CONTROL && tw_str_equal_nocase(key, edit->key)))
            continue;
        if (on_mac) {
            pressed->modifiers = shift | edit->mac_modifier;
            snprintf(pressed->key, sizeof pressed->key, "%s", edit->mac_key);
        }
        return shift ? edit->shifted_command : edit->command;
    }
    if (on_mac && pressed->is_either)
        pressed->modifiers = tw_meta_for_control(pressed->modifiers);
    return NULL;
}

static void press_key(tw_input *input, const chord *pressed, const char *command)
{
    stroke key;
    describe_key(pressed->key, pressed->modifiers, &key);
    send_stroke(input, &key, true, command);
    send_stroke(input, &key, false, NULL);
}

void tw_input_key(tw_input *input, const char *key, int modifiers)
{
    chord pressed = {.modifiers = modifiers};
    snprintf(pressed.key, sizeof pressed.key, "%s", key);
    const char *command = adapt_chord(input, &pressed);
    press_key(input, &pressed, command);
}

void tw_input_insert(tw_input *input, const char *text, size_t size)
{
    char *part = strndup(text, size);
    tw_input_add(input, "Input.insertText", part ? tw_json("{text:%s}", part) : NULL);
    free(part);
}

void tw_input_text(tw_input *input, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        uint32_t code = 0;
        size_t length = tw_utf8_decode(text, (size_t)(end - text), &code);
        char character[5] = {0};
        memcpy(character, text, length);
        if (code == '\n' || code == '\t' || code > 0xFFFF)
            tw_input_insert(input, text, length);
        else if (length && code >= ' ')
            tw_input_key(input, character, 0);
        text += length ? length : 1;
    }
}

/* Reads "Enter" or "Control+Shift+k". */
static chord read_chord(const char *word, size_t size)
{
    chord read = {0};
    for (;;) {
        const char *plus = size > 2 ? memchr(word + 1, '+', size - 2) : NULL;
        size_t part = plus ? (size_t)(plus - word) : size;
        if (part >= sizeof read.key)
            return read;
        memcpy(read.key, word, part);
        read.key[part] = '\0';
        const named_key *named = find_named(read.key);
        if (!plus) {
            read.known = named || (read.modifiers && tw_utf8_length(read.key) == 1);
            return read;
        }
        if (!named || !named->modifier)
            return read;
        read.modifiers |= named->modifier;
        read.is_either |= tw_str_equal_nocase(read.key, "ControlOrMeta");
        word += part + 1;
        size -= part + 1;
    }
}

int tw_modifier_named(const char *name)
{
    const named_key *key = find_named(name);
    return key ? key->modifier : 0;
}

void tw_input_modifiers(tw_input *input, int modifiers, bool down)
{
    int held = down ? 0 : modifiers;
    for (const named_key *key = named_keys; key < named_keys + TW_COUNT(named_keys); key++) {
        if (!(key->modifier & modifiers))
            continue;
        stroke moved;
        describe_key(key->key, held ^= key->modifier, &moved);
        send_stroke(input, &moved, down, NULL);
    }
}

/* Whether keys is one key or chord, or several with spaces between. With input, presses them. */
static bool press_chords(const char *keys, tw_input *input)
{
    bool several = strchr(keys, ' ') != NULL;
    bool any = false;
    while (*(keys += strspn(keys, " "))) {
        size_t size = strcspn(keys, " ");
        chord pressed = read_chord(keys, size);
        /* "end home" is more likely words than keys. */
        if (!pressed.known || (several && !pressed.modifiers && *keys == tw_to_lower(*keys)))
            return false;
        if (input) {
            const char *command = adapt_chord(input, &pressed);
            tw_input_modifiers(input, pressed.modifiers, true);
            press_key(input, &pressed, command);
            tw_input_modifiers(input, pressed.modifiers, false);
        }
        keys += size;
        any = true;
    }
    return any;
}

bool tw_names_keys(const char *keys)
{
    return press_chords(keys, NULL);
}

static void type_with_enter(tw_input *input, const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n\t");
        tw_input_text(input, text, size);
        text += size;
        if (*text)
            tw_input_key(input, *text++ == '\n' ? "Enter" : "Tab", 0);
    }
}

tw_status tw_page_send_keys(tw_op *op, tw_page *page, const char *keys, tw_buf *note)
{
    bool chords = press_chords(keys, NULL);
    if (!*keys)
        return tw_op_fail(op, TW_EFAILED, "no keys were given");
    if (!chords && read_chord(keys, strcspn(keys, " ")).modifiers)
        return tw_op_fail(op, TW_EFAILED,
                          "no such key: write a chord like Control+k or Shift+ArrowDown");
    tw_world *top = NULL;
    tw_status rc = tw_page_await_scripts(op, page);
    if (!rc)
        rc = tw_page_main_world(op, page, &top);
    /* Keys that are sent to a blocked page would arrive whenever it wakes. */
    if (rc || (rc = tw_world_run(op, top, "runsScripts", tw_json("[]"), NULL)))
        return rc;
    tw_watch watch = tw_watch_world(top);
    tw_input input = {.tab = top->tab};
    bool in_field = true;
    if (!chords && (unsigned char)*keys > ' ' &&
        (rc = tw_world_confirm(op, top, "keepsFocus", tw_json("[false]"), &in_field)))
        return rc;
    if (!in_field) { /* the first key may open an editor, which the others must not outrun */
        size_t first = tw_utf8_offset(keys, 1);
        tw_input_text(&input, keys, first);
        keys += first;
        if ((rc = tw_input_flush(op, page, &input)) || (rc = tw_watch_settle(op, &watch, note)))
            return rc;
        watch = tw_watch_world(top);
    }
    if (chords)
        press_chords(keys, &input);
    else
        type_with_enter(&input, keys);
    rc = tw_input_flush(op, page, &input);
    return rc ? rc : tw_watch_settle(op, &watch, note);
}
