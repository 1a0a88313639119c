# SPDX-License-Identifier: GPL-2.0
"""Sphinx's settings for "make docs", which names the kernel's script in $KERNEL_DOC."""

import os
import re
import subprocess
from pathlib import Path

from docutils import nodes
from docutils.statemachine import StringList
from sphinx.addnodes import pending_xref
from sphinx.util.docutils import SphinxDirective, switch_source_input

project = "kgo"
highlight_language = "none"
html_show_copyright = False
html_title = "kgo"
smartquotes = False  # would turn an option's "--" into a dash

TOP = Path(__file__).resolve().parent.parent
PAGE = re.compile(r"\b([a-z-]+)\.rst\b")
DECLARATION = re.compile(r"^\.\. c:(\w+)::", re.MULTILINE)


def in_namespace(declaration):
    """C lets a struct and a function share a name, and Sphinx only if one is nested."""
    namespace = "@tags" if declaration[1] in ("enum", "struct") else "NULL"
    return f".. c:namespace:: {namespace}\n\n{declaration[0]}"


class KernelDoc(SphinxDirective):
    """The kernel's directive of this name, without its options."""

    required_arguments = 1

    def run(self):
        header = str(TOP / self.arguments[0])
        self.env.note_dependency(header)
        text = subprocess.check_output([os.environ["KERNEL_DOC"], "-rst", header], text=True)
        text = DECLARATION.sub(in_namespace, text)
        lines = StringList(text.expandtabs().splitlines(), header)
        parent = nodes.section()
        with switch_source_input(self.state, lines):
            self.state.nested_parse(lines, 0, parent)
        return parent.children


def link_pages(app, doctree):
    """Make "name.rst" a link, so that the pages read as well in plain text."""
    for text in list(doctree.findall(nodes.Text)):
        parts = PAGE.split(text)
        if len(parts) == 1 or isinstance(text.parent, (nodes.literal, nodes.FixedTextElement)):
            continue
        text.parent.replace(text, [
            pending_xref("", nodes.inline(text=part), refdomain="std", reftype="doc",
                         reftarget=part, refdoc=app.env.docname, refexplicit=False, refwarn=True)
            if i % 2 else nodes.Text(part) for i, part in enumerate(parts)])


def setup(app):
    app.add_directive("kernel-doc", KernelDoc)
    app.connect("doctree-read", link_pages)
