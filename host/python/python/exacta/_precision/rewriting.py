"""Compiles a function's source again, so that each value and operation passes through a `Region`.

The new code has the old one's file, lines, globals and closure, so tracebacks point at the user's
source. It finds its `Region` among its own constants, which leaves the user's namespaces alone.
"""

import ast
import dis
import functools
import linecache
import warnings
from collections.abc import Iterator
from types import CodeType, FunctionType

from .errors import Refusal, name_of

_PLACEHOLDER = "\0the lowered region"


def rewrite(function: FunctionType, region: object) -> CodeType:
    code, name = function.__code__, name_of(function)
    _require_no_outer_assignment(code, set(code.co_freevars), name)
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    # A notebook compiles each statement of a cell alone, which changes the bytecode.
    for line in (None, code.co_firstlineno):
        for original, rewritten in _compiled(source, code.co_filename, line):
            if _fingerprint(original) == _fingerprint(code):
                return _bound(rewritten, region)
    raise Refusal(
        f"the source of {name} is missing, or differs from the code that was loaded; "
        "define it in a file or a notebook, and load it again after an edit"
    )


def nested(code: CodeType) -> Iterator[CodeType]:
    """The code itself, and all that is defined inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def _require_no_outer_assignment(code: CodeType, outer: set[str], name: str) -> None:
    for step in dis.get_instructions(code):
        if step.opname == "STORE_GLOBAL" or (step.opname == "STORE_DEREF" and step.argval in outer):
            raise Refusal(
                f"{name} assigns to the outer variable {step.argval}; return the value instead"
            )
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            _require_no_outer_assignment(inner, outer & set(inner.co_freevars), name)


@functools.lru_cache(maxsize=32)
def _compiled(source: str, file: str, line: int | None) -> list[tuple[CodeType, CodeType]]:
    """Each function of the source, or of the statement at a line, before and after rewriting."""
    with warnings.catch_warnings():
        # Python gave the source's warnings when it first loaded it.
        warnings.simplefilter("ignore")
        try:
            tree = ast.parse(source)
        except SyntaxError:
            return []
        if line is not None:
            tree.body = [it for it in tree.body if line <= (it.end_lineno or 0)][:1]
        before = _by_place(tree, file)
        after = _by_place(ast.fix_missing_locations(_Rewriter().visit(tree)), file)
    return [
        pair
        for place, codes in before.items()
        if len(codes) == len(after.get(place, ()))
        for pair in zip(codes, after[place], strict=True)
    ]


def _by_place(tree: ast.Module, file: str) -> dict[tuple[str, int], list[CodeType]]:
    places: dict[tuple[str, int], list[CodeType]] = {}
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    for code in nested(compile(tree, file, "exec", flags, dont_inherit=True)):
        places.setdefault((code.co_qualname, code.co_firstlineno), []).append(code)
    return places


def _fingerprint(code: CodeType) -> tuple[object, ...]:
    # The constants are compared as text, since 1 == 1.0 and 0.0 == -0.0.
    constants = [
        _fingerprint(it) if isinstance(it, CodeType) else it if type(it) is frozenset else repr(it)
        for it in code.co_consts
    ]
    names = code.co_names, code.co_varnames, code.co_freevars
    return code.co_qualname, code.co_firstlineno, code.co_code, names, constants


def _bound(code: CodeType, region: object) -> CodeType:
    def bound(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _bound(constant, region)
        return region if isinstance(constant, str) and constant == _PLACEHOLDER else constant

    return code.replace(co_consts=tuple(map(bound, code.co_consts)))


def _member(name: str) -> ast.expr:
    return ast.Attribute(ast.Constant(_PLACEHOLDER), name, ast.Load())


def _hook(at: ast.AST, name: str, *arguments: ast.expr | str) -> ast.Call:
    nodes = [ast.Constant(it) if isinstance(it, str) else it for it in arguments]
    return ast.copy_location(ast.Call(_member(name), nodes, []), at)


def _statement(call: ast.Call) -> ast.stmt:
    return ast.copy_location(ast.Expr(call), call)


class _Rewriter(ast.NodeTransformer):
    def __init__(self) -> None:
        self._class_name = ""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return _hook(node, "read", node) if isinstance(node.value, float | complex) else node

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _hook(node, "read", node) if isinstance(node.ctx, ast.Load) else node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        owner, name = self.visit(node.value), self._mangled(node.attr)
        if isinstance(node.ctx, ast.Load):
            return _hook(node, "attribute", owner, name)
        node.value = _hook(node, "attribute_owner", owner, name)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Load):
            return _hook(node, "read", node)
        node.value = _hook(node, "item_owner", node.value)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        operands = ast.List([self.visit(node.left), self.visit(node.right)], ast.Load())
        return _hook(node, "binary", type(node.op).__name__, operands)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        for index, operation in enumerate(node.ops):
            if isinstance(operation, ast.In | ast.NotIn):
                node.comparators[index] = _hook(node, "searched", node.comparators[index])
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.stmt:
        target, operation, value = node.target, type(node.op).__name__, self.visit(node.value)
        if isinstance(target, ast.Name):
            current = _hook(target, "read", ast.Name(target.id, ast.Load()))
            updated = _hook(node, "in_place", operation, current, value)
            return ast.copy_location(ast.Assign([target], updated), node)
        owner = self.visit(target.value)
        if isinstance(target, ast.Attribute):
            place = _hook(target, "attribute_place", owner, self._mangled(target.attr))
        else:
            key = ast.Subscript(_member("keys"), self.visit(target.slice), ast.Load())
            place = _hook(target, "item_place", owner, key)
        return _statement(_hook(node, "update", operation, place, value))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        call = _hook(node, "call", node.func, *node.args)
        call.keywords = node.keywords
        return call

    def _container(self, node: ast.expr) -> ast.expr:
        self.generic_visit(node)
        is_target = isinstance(node, ast.List) and not isinstance(node.ctx, ast.Load)
        return node if is_target else _hook(node, "local", node)

    visit_List = visit_ListComp = visit_Dict = visit_DictComp = _container

    def visit_ClassDef(self, node: ast.ClassDef) -> list[ast.stmt]:
        outer, self._class_name = self._class_name, node.name.lstrip("_")
        self.generic_visit(node)
        self._class_name = outer
        return [_statement(_hook(node, "refuse", f"it defines the class {node.name}")), node]

    def visit_Match(self, node: ast.Match) -> list[ast.stmt]:
        # A pattern can test a value's type, which lowering changes.
        return [_statement(_hook(node, "refuse", "it has a match statement")), node]

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.ExceptHandler:
        self.generic_visit(node)
        node.body.insert(0, _statement(_hook(node, "pass_refusal_on")))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        node.target = self.visit(node.target)
        node.value = node.value and self.visit(node.value)
        return node

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        # Annotations compute nothing, and may name what only a type checker has imported.
        node.returns = None
        self.generic_visit(node)
        node.decorator_list = [_hook(it, "decorator", it) for it in node.decorator_list]
        return node

    visit_FunctionDef = visit_AsyncFunctionDef = _function

    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def _mangled(self, name: str) -> str:
        is_private = name.startswith("__") and not name.endswith("__")
        return f"_{self._class_name}{name}" if is_private and self._class_name else name
