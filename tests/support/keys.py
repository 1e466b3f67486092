"""The characters that stand for keys in WebDriver."""

BACKSPACE, ENTER, SHIFT, ESCAPE, END = "\ue003", "\ue007", "\ue008", "\ue00c", "\ue010"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"
