"""A page of the manual as a notebook: each block of Python is a cell, as is the text between."""

import re

import nbformat
from nbformat import v4

INSTALL = """from importlib.util import find_spec

SOURCE = "jaxgene-*.whl"  # a wheel that you uploaded, a folder, or git+URL of a repository
if not find_spec("jaxgene"):
    %pip install --quiet {SOURCE}"""


def of(page: str) -> str:
    cells = []
    for k, part in enumerate(re.split(r"```python\n(.*?)```", page, flags=re.DOTALL)):
        if k == 1:
            cells += [v4.new_code_cell(INSTALL)]
        cells += [(v4.new_code_cell if k % 2 else v4.new_markdown_cell)(part.strip())]
    for k, cell in enumerate(cells):
        cell.id = str(k)  # by default they are random, and the file would change each time
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})) + "\n"
