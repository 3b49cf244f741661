"""Join a figure's JavaScript module to those that it imports.

A notebook takes a widget as one text, and a page opened from ``file://`` may import nothing. So
each module becomes a function that returns its exports.
"""

import re
from pathlib import Path

FOLDER = Path(__file__).parent / "js"
STYLE = (FOLDER / "live.css").read_text(encoding="utf-8")
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:const|function) (\w+))", re.MULTILINE)


def joined(*names: str) -> str:
    """A script that defines ``NAME_js`` for each module named, and for each that they need."""
    functions: dict[str, str] = {}

    def add(name: str) -> None:
        source = (FOLDER / f"{name}.js").read_text(encoding="utf-8")
        for _, module in IMPORT.findall(source):
            if module not in functions:
                add(module)
        exports = ", ".join(exported for _, exported in EXPORT.findall(source))
        body = EXPORT.sub(r"\1", IMPORT.sub(r"const \1 = \2_js;", source))
        functions[name] = f"const {name}_js = (() => {{\n{body}return {{ {exports} }};\n}})();\n\n"

    for name in names:
        add(name)
    return "".join(functions.values())


def for_notebook(name: str) -> str:
    return f"{joined(name)}export default {{ render: {name}_js.render }};\n"


def for_page(name: str) -> str:
    mount = f'page_js.mount("{name}", {name}_js.render);'
    return f'"use strict";\n{{\n{joined("page", name)}{mount}\n}}\n'
