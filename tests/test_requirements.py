"""What setup.py asks for."""

import ast
import sys
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT

FROM_OTHERS = {"omegaconf", "hydra-core", "huggingface-hub", "safetensors"}  # fairseq's and transformers's


def requirements():
    keywords = (node for node in ast.walk(ast.parse((ROOT / "setup.py").read_text())) if hasattr(node, "arg"))
    given = {node.arg: ast.literal_eval(node.value) for node in keywords if "require" in (node.arg or "")}
    lines = [
        *given["install_requires"],
        *(line for each in given["extras_require"].values() for line in each),
    ]
    return [Requirement(line) for line in lines]


def test_every_library_that_is_imported_is_declared():
    modules = set()
    for path in (ROOT / "mask_transformer_plugin").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                modules.update(alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    modules -= {*sys.stdlib_module_names, "mask_transformer_plugin"}
    declared, installed = {canonicalize_name(each.name) for each in requirements()}, packages_distributions()
    found = {canonicalize_name(installed[module][0]) for module in modules if module in installed}
    assert found - declared - FROM_OTHERS == set()


def test_versions_that_are_known_to_fail_are_excluded():
    allowed = {each.name: each.specifier for each in requirements()}
    assert "3.13.0" not in allowed["filelock"] and "4.55.0" not in allowed["transformers"]
