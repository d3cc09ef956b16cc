"""Lines of SVM-Light-TK and KeLP: ``+1 |BT| (S (A x)) |ET|``. Several trees make a record."""

import re
from collections.abc import Iterator

from ..items._tree import Tree
from ._options import Options
from ._source import Entry, Source
from ._treebanks import tree_entry

_MARK = re.compile(r"\|([BE][A-Z]+)(?::([^|\s]*))?\|")


def read_svmlight_tk(source: Source, options: Options) -> Iterator[Entry]:
    fields = list(options.kind) if isinstance(options.kind, dict) else []
    is_begun = has_warned = False
    for number, line in source.lines():
        if not line.strip() or line.startswith("#"):
            continue
        label, *parts = _MARK.split(line)
        if not parts and not is_begun:
            source.warn_of_title(number, 1, line)
            continue
        is_begun = True
        trees, others = dict[str, Tree](), []
        for mark, name, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
            if mark == "BT":
                trees[name or str(len(trees) + 1)] = tree_entry(
                    source, number, text, Tree.from_bracketed
                ).content
            elif text.partition("#")[0].strip(' \t\n,;"'):
                others.append(text.strip())
        fields = fields or list(trees)
        if "ET" not in parts[::3] or not trees:
            raise source.error(number, "expected a label, |BT|, a tree and |ET|")
        if not set(fields) <= set(trees) or (not options.column and len(trees) > len(fields)):
            raise source.error(number, f"expected the trees {fields}, not {list(trees)}")
        if others and not has_warned:
            source.warn(number, f"skipped all but the trees, such as {others[0][:30]!r}")
            has_warned = True
        is_record = len(fields) > 1 or isinstance(options.kind, dict)
        yield Entry(
            number, None, label.strip(' \t\n,;"') or None, trees if is_record else trees[fields[0]]
        )
