"""Package metadata, and the step that installs the start-up hook beside the package."""

import runpy
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HOOK_SOURCE = "mask_transformer_plugin/_startup_hook.py"
HOOK_MODULE = "_mask_transformer_hook"


class BuildWithHook(build_py):
    """Put the hook and its .pth file at the top of site-packages."""

    def run(self) -> None:
        super().run()
        # An editable build discards build_lib; its wheel is assembled in install_lib.
        editable = self.editable_mode
        top = Path(self.get_finalized_command("install").install_lib if editable else self.build_lib)
        top.mkdir(parents=True, exist_ok=True)
        self.copy_file(HOOK_SOURCE, str(top / f"{HOOK_MODULE}.py"))
        (top / f"{HOOK_MODULE}.pth").write_text(f"import {HOOK_MODULE}; {HOOK_MODULE}.install()\n")


setup(
    name="mask-transformer",
    version=runpy.run_path("mask_transformer_plugin/_version.py")["__version__"],
    description="Unpaired text style transfer by masking and rewriting, as a fairseq plugin",
    license_expression="MIT",
    python_requires=">=3.10,<3.14",
    packages=find_packages(include=["mask_transformer_plugin*"]),
    package_data={
        "mask_transformer_plugin": ["shipped/*/*"],
        "mask_transformer_plugin.search": ["acceptance.json"],
        "mask_transformer_plugin.reporting": ["page.html", "page.css", "page.js", "review.js"],
    },
    install_requires=[
        "charset-normalizer>=3.3",
        "defusedxml",  # openpyxl uses it against XML bombs, if it is there
        "fairseq==0.12.2",
        "fasttext>=0.9.3",
        "filelock>=3.20.4",  # 3.13 locks a file that its last holder has removed
        "jinja2>=3.1",
        "kenlm>=0.3.0; python_version < '3.13'",  # its generated C++ does not compile on 3.13
        "lxml>=5",
        "markdown-it-py>=3.0",
        "nltk>=3.9",
        "numpy>=1.26",
        "openpyxl>=3.1",
        "platformdirs>=4",
        "pooch>=1.8",
        "regex",
        "requests>=2.32",
        "sacrebleu>=2.4",
        "sentencepiece>=0.2",
        "sentencex>=1.0",
        "tabulate[widechars]>=0.9",
        "torch>=2.6,<2.14",  # fairseq uses torch.jit.script, which warns from 2.14 on and is gone in 2.16
        "tqdm",
        "urllib3>=2",  # it notices a download that is shorter than its declared length
    ],
    extras_require={
        "benchmark": ["ctranslate2>=4", "psutil", "scikit-learn"],
        "parquet": ["pyarrow>=17"],
        "plot": ["matplotlib"],
        "pretrained": ["peft>=0.17", "tokenizers>=0.23.1", "transformers>=5.20.2"],
        "ray": ["ray[data]>=2.61"],
        "dev": [
            "hypothesis",
            "import-linter",
            "mypy",
            "pandas",
            "playwright",
            "pyarrow",
            "pytest",
            "pytest-xdist",
            "ruff",
        ],
    },
    entry_points={"console_scripts": ["mask-transformer = mask_transformer_plugin.cli.main:main"]},
    cmdclass={"build_py": BuildWithHook},
)
