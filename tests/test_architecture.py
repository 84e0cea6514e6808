"""What each part of the package may load, and may know of."""

import ast
import re
import subprocess
import sys

from support import ENVIRONMENT, ROOT, STORED

from mask_transformer_plugin.methods.registry import METHODS

PACKAGE = ROOT / "mask_transformer_plugin"


def modules_after(program):
    line = [sys.executable, "-c", f"import sys\n{program}\nprint(*sys.modules)"]
    return set(subprocess.check_output(line, env=ENVIRONMENT, text=True).splitlines()[-1].split())


def test_help_imports_no_torch():
    loaded = modules_after("""
from contextlib import suppress
from mask_transformer_plugin.cli.main import COMMANDS, main
for command in ["", *COMMANDS]:
    with suppress(SystemExit):
        main([*command.split(), "--help"])
""")
    assert "mask_transformer_plugin.methods.registry" in loaded and not loaded & {"torch", "fairseq"}


def test_loading_and_using_a_model_imports_nothing_of_training():
    loaded = modules_after(f"""
from mask_transformer_plugin import StyleTransfer
from mask_transformer_plugin.methods.registry import METHODS, method_named
model = StyleTransfer.load({str(STORED / "v1" / "model")!r}, device="cpu")
for decoding in ("plain", "guided"):
    model.transfer(["It was bad."], "positive", source_style="negative", decoding=decoding)
model.mask(["It was bad."])
for name in METHODS:
    method_named(name)
""")
    folders = {name.split(".")[1] for name in loaded if name.startswith(f"{PACKAGE.name}.")}
    assert "inference" in folders and not folders & {"tasks", "training"}


def method_names_in(texts):
    """The concrete methods' folders, classes and registered names that each text mentions."""
    folders = [path.parent for path in PACKAGE.glob("methods/*/__init__.py")]
    trees = [
        ast.parse(path.read_text(encoding="utf-8")) for folder in folders for path in folder.glob("*.py")
    ]
    # Plain records such as `Case` have names that anything may use.
    classes = {
        node.name
        for tree in trees
        for node in tree.body
        if isinstance(node, ast.ClassDef) and len(re.findall("[A-Z]", node.name)) > 1
    }
    registered = {name for each in METHODS.values() for name in (each.model, *each.architectures)}
    short = "|".join({*METHODS, *(folder.name for folder in folders)})
    patterns = [
        rf"\b(?:{'|'.join(classes | registered)})\b",
        rf"(?:methods[./]|methods import .*|--method )(?:{short})\b",
        rf"[\"'](?:{short})[\"']",
    ]
    return [re.findall("|".join(patterns), text) for text in texts]


def test_each_way_of_naming_a_method_is_found():
    lines = [
        "from ..methods.infill.lexicon import NO_ID",
        "from ..methods import registry, transformer",
        "isinstance(network, StyleGenerator)",
        'args.arch == "mask_infill"',
        'if method == "infill":',
    ]
    assert all(method_names_in(lines))


def test_no_source_file_outside_methods_names_a_concrete_method():
    paths = [path for path in PACKAGE.rglob("*.py") if PACKAGE / "methods" not in path.parents]
    found = method_names_in(path.read_text(encoding="utf-8") for path in paths)
    assert paths and {str(path): names for path, names in zip(paths, found, strict=True) if names} == {}
