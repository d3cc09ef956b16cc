"""Tell which module of Python's standard library a function comes from, by its syntax tree."""

import ast
import inspect
from importlib import import_module

import networkx as nx
from sklearn.model_selection import train_test_split

from structkern import AllSubtreeKernel, KernelSVC, Tree

# One tree in three forms. The kernel takes each as it is.
text = "(NP (D a) (N cat))"
tree = Tree("NP", [Tree("D", ["a"]), Tree("N", ["cat"])])
graph = nx.DiGraph([("NP", "D"), ("NP", "N"), ("D", "a"), ("N", "cat")])
print("Common subtrees:", AllSubtreeKernel()([text], [tree, graph]))


def convert(node):
    names = [name for field in ("id", "attr", "arg") if (name := getattr(node, field, None))]
    return Tree(type(node).__name__, names + [convert(part) for part in ast.iter_child_nodes(node)])


trees, modules = [], []
for module in "argparse", "_pydecimal", "tarfile", "mailbox":
    for node in ast.walk(ast.parse(inspect.getsource(import_module(module)))):
        if isinstance(node, ast.FunctionDef):
            trees.append(convert(node))
            modules.append(module)

train, test, y_train, y_test = train_test_split(trees, modules, random_state=0, stratify=modules)
kernel = AllSubtreeKernel(decay=0.2, leaves=True, normalize=True)
model = KernelSVC(kernel, C=10).fit(train, y_train)
print(f"{len(trees)} functions of 4 modules: accuracy {model.score(test, y_test):.3f}")
